//! A whole layer, and how it lies in memory.

use bytemuck::cast_slice;
use bytemuck::checked::{try_cast_slice, try_from_bytes};
use yuree_core::vm::isa::Op;

use super::convolution::Convolution;
use super::header::{Header, Kind, Section};
use super::step::Step;
use super::view::View;

// Programs store these as they are, so a change to one needs a new version of their format.
const _: () = assert!(size_of::<Header>() == 96 && size_of::<View>() == 56);
const _: () = assert!(size_of::<Step>() == 12 && size_of::<Convolution>() == 84);
const _: () = assert!(Op::AddF32 as u16 == 137 + 0x0A && Op::AddF64 as u16 == 200 + 0x0A);

#[derive(Clone, Copy)]
pub struct Layer<'l> {
    pub header: &'l Header,
    pub views: &'l [View],
    pub steps: &'l [Step],
}

impl<'l> Layer<'l> {
    /// The layer that starts `words`: its header, its views, then its steps.
    #[cfg_attr(not(bare), inline(always))]
    pub fn read(words: &'l [u64]) -> Option<Self> {
        let (header, rest) = bytemuck::cast_slice(words).split_at_checked(size_of::<Header>())?;
        let header: &Header = try_from_bytes(header).ok()?;
        let (views, rest) = rest.split_at_checked(header.view_bytes())?;
        let steps = bytemuck::try_cast_slice(rest.get(..header.step_bytes())?).ok()?;
        Some(Self { header, views: try_cast_slice(views).ok()?, steps })
    }

    /// What [`Layer::read`] reads, in pieces.
    pub fn bytes(&self) -> [&'l [u8]; 3] {
        [bytemuck::bytes_of(self.header), cast_slice(self.views), cast_slice(self.steps)]
    }

    #[inline]
    pub fn view(&self, view: u8) -> &'l View {
        &self.views[usize::from(view)]
    }

    #[inline]
    pub fn section(&self, section: Section) -> &'l [Step] {
        &self.steps[self.header.section(section)]
    }

    /// Whether it is one of the two layers of a scan, which run in another order than the program's.
    pub fn scans(&self) -> bool {
        self.views.iter().any(|view| view.is_scanned)
    }

    pub fn multiply_adds(&self) -> u64 {
        match self.header.kind {
            Kind::Contraction => self.header.count(self.header.dims()),
            _ => 0,
        }
    }
}

impl Header {
    /// The 64-bit words that it takes with its views and steps.
    #[inline]
    pub fn words(&self) -> usize {
        (size_of::<Self>() + self.view_bytes() + self.step_bytes()).div_ceil(8)
    }

    #[inline]
    pub fn view_bytes(&self) -> usize {
        usize::from(self.view_count) * size_of::<View>()
    }

    #[inline]
    pub fn step_bytes(&self) -> usize {
        usize::from(self.section_ends[3]) * size_of::<Step>()
    }
}
