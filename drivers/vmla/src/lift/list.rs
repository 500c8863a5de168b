//! Layers laid end to end in memory, each as its header, its views and its steps.

use bytemuck::checked::{try_cast_slice_mut, try_from_bytes, try_from_bytes_mut};

use crate::layer::{Header, Layer, Step, View};
use crate::observer::Obstacle;

const HEADER_WORDS: usize = size_of::<Header>().div_ceil(8);

pub struct List<'l> {
    words: &'l mut [u64],
    end: usize,
}

pub struct LayerMut<'l> {
    pub header: &'l mut Header,
    pub views: &'l mut [View],
    pub steps: &'l mut [Step],
}

/// The layers in `words`, up to any that is malformed.
#[inline]
pub fn layers_in(mut words: &[u64]) -> impl Iterator<Item = Layer<'_>> + Clone {
    core::iter::from_fn(
        #[cfg_attr(not(bare), inline(always))]
        move || {
            let layer = Layer::read(words)?;
            words = &words[layer.header.words()..];
            Some(layer)
        },
    )
}

#[inline]
fn header(words: &[u64]) -> Option<&Header> {
    try_from_bytes(&bytemuck::cast_slice(words.get(..HEADER_WORDS)?)[..size_of::<Header>()]).ok()
}

impl<'l> List<'l> {
    pub fn new(words: &'l mut [u64]) -> Self {
        Self { words, end: 0 }
    }

    pub fn words(&self) -> usize {
        self.end
    }

    pub fn len(&self) -> usize {
        self.starts().count()
    }

    pub fn iter(&self) -> impl Iterator<Item = Layer<'_>> + Clone {
        layers_in(&self.words[..self.end])
    }

    pub fn get(&self, index: usize) -> Result<Layer<'_>, Obstacle> {
        layers_in(&self.words[self.start(index)..self.end]).next().ok_or(Obstacle::IRREGULAR)
    }

    pub fn get_mut(&mut self, index: usize) -> Result<LayerMut<'_>, Obstacle> {
        let start = self.start(index);
        Self::open(&mut self.words[start..self.end]).ok_or(Obstacle::IRREGULAR)
    }

    /// Starts a layer past the end, with `views` and room for as many steps as fit. It joins the
    /// list at [`List::commit`].
    pub fn begin(
        &mut self,
        header: &Header,
        views: impl Iterator<Item = View>,
    ) -> Result<&mut [Step], Obstacle> {
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words[self.end..]);
        let mut put = |bytes: &[u8]| {
            let room =
                rest.split_off_mut(..bytes.len().next_multiple_of(8)).ok_or(Obstacle::TOO_LARGE)?;
            room[..bytes.len()].copy_from_slice(bytes);
            Ok(())
        };
        put(bytemuck::bytes_of(header))?;
        views.into_iter().try_for_each(|view| put(bytemuck::bytes_of(&view)))?;
        let whole = rest.len() / size_of::<Step>() * size_of::<Step>();
        Ok(bytemuck::cast_slice_mut(&mut rest[..whole]))
    }

    /// `header` counts the views and the steps that were written.
    pub fn commit(&mut self, header: &Header) -> Result<LayerMut<'_>, Obstacle> {
        let start = self.end;
        self.end += header.words();
        let record = &mut self.words[start..self.end];
        bytemuck::cast_slice_mut(record)[..size_of::<Header>()]
            .copy_from_slice(bytemuck::bytes_of(header));
        Self::open(record).ok_or(Obstacle::IRREGULAR)
    }

    pub fn truncate(&mut self, count: usize) {
        self.end = self.start(count);
    }

    pub fn remove(&mut self, index: usize) {
        let (start, next) = (self.start(index), self.start(index + 1));
        self.words.copy_within(next..self.end, start);
        self.end -= next - start;
    }

    /// Moves the last layer to `index`.
    pub fn move_last(&mut self, index: usize) {
        let (start, last) = (self.start(index), self.starts().last().unwrap_or(0));
        let moved = &mut self.words[start..self.end];
        let (others, layer) = moved.split_at_mut(last - start);
        if !others.is_empty() {
            others.reverse();
            layer.reverse();
            moved.reverse();
        }
    }

    fn start(&self, index: usize) -> usize {
        self.starts().nth(index).unwrap_or(self.end)
    }

    fn starts(&self) -> impl Iterator<Item = usize> {
        let mut next = 0;
        core::iter::from_fn(move || {
            let length = header(&self.words[next..self.end])?.words();
            next += length;
            Some(next - length)
        })
    }

    fn open(words: &mut [u64]) -> Option<LayerMut<'_>> {
        let (header, rest) = words.split_at_mut_checked(HEADER_WORDS)?;
        let header: &mut Header =
            try_from_bytes_mut(&mut bytemuck::cast_slice_mut(header)[..size_of::<Header>()])
                .ok()?;
        let (views, steps) = rest.split_at_mut(header.view_bytes() / 8);
        let steps = bytemuck::cast_slice_mut(
            &mut bytemuck::cast_slice_mut::<_, u8>(steps)[..header.step_bytes()],
        );
        Some(LayerMut { header, views: try_cast_slice_mut(views).ok()?, steps })
    }
}
