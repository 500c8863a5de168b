//! Holds a fill back until the dispatch after it is known.
//!
//! A convolution's padding is a fill of its whole input, most of which the layer before then writes.
//! Only the border needs filling.

use yuree_core::Fault;
use yuree_core::memory::Span;

use crate::layer::{Checked, Kind, Usage, View};

/// Between shorter runs than this, filling each gap costs more than filling all.
const LEAST_RUN_BYTES: u64 = 256;

/// A fill that has been paid for, and is yet to be done.
#[derive(Clone, Copy)]
pub struct Fill<'s> {
    pub target: Span<'s>,
    pub pattern: u64,
    pub size: usize,
}

impl Fill<'_> {
    #[inline]
    pub fn finish(held: &mut Option<Self>) -> Result<(), Fault> {
        held.take().map_or(Ok(()), |fill| fill.target.fill(fill.pattern, fill.size))
    }

    /// Fills all but what `layer`, which must run next, is sure to write without reading it.
    #[inline(never)]
    pub fn around(self, layer: &Checked<'_>) -> Result<(), Fault> {
        let Some((view, start)) = self.overwritten_by(layer) else {
            return Self::finish(&mut Some(self));
        };
        let header = layer.layer().header;
        let (mut dims, mut run) = (header.parallel_dims().end, u64::from(view.size));
        while dims > 0 && i64::from(view.strides[dims - 1]) == run as i64 {
            dims -= 1;
            run *= u64::from(header.sizes[dims]);
        }
        let mut done = 0;
        if run >= LEAST_RUN_BYTES {
            self.before_runs(&header.sizes[..dims], &view.strides, start, run, &mut done)?;
        }
        self.between(done, self.target.len() as u64)
    }

    /// The layer's only view of the target, if that is a plain output, and where it starts in it.
    fn overwritten_by<'l>(self, checked: &Checked<'l>) -> Option<(&'l View, u64)> {
        let (layer, first) = (checked.layer(), self.target.as_ptr().addr());
        let is_plain = matches!(layer.header.kind, Kind::Contraction | Kind::Copy)
            && !checked.verdict().needs_rehearsal;
        let mut views = layer.views.iter().filter_map(|view| {
            let reach = checked.addresses(view);
            (reach.start < first + self.target.len() && first < reach.end).then_some((view, reach))
        });
        let (view, reach) = views.next().filter(|_| is_plain && views.next().is_none())?;
        let start = reach.start.checked_sub(first)?;
        // The pattern must be in phase at each gap.
        let is_whole = |bytes: usize| bytes.is_multiple_of(self.size);
        (view.usage == Usage::Write
            && reach.end <= first + self.target.len()
            && is_whole(start | usize::from(view.size))
            && view.strides.iter().all(|&it| it >= 0 && is_whole(it as usize)))
        .then_some((view, start as u64))
    }

    /// Fills from `done` up to each run. One that comes out of order has been filled already.
    fn before_runs(
        self,
        sizes: &[u32],
        strides: &[i32],
        start: u64,
        run: u64,
        done: &mut u64,
    ) -> Result<(), Fault> {
        if let [size, inner @ ..] = sizes {
            return (0..u64::from(*size)).try_for_each(|index| {
                self.before_runs(inner, &strides[1..], start + index * strides[0] as u64, run, done)
            });
        }
        if start >= *done {
            self.between(*done, start)?;
            *done = start + run;
        }
        Ok(())
    }

    fn between(self, start: u64, end: u64) -> Result<(), Fault> {
        self.target.slice(start, end - start)?.fill(self.pattern, self.size)
    }
}
