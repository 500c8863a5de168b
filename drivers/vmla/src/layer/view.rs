//! The element of a buffer that belongs to each position of a layer.

use core::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit};

use super::header::Header;
use super::limits::MOST_DIMS;

#[derive(Clone, Copy, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct View {
    /// In bytes from the start of the buffer, as the strides are. With computed indices, it is
    /// added to each of those instead.
    pub base: i64,
    pub strides: [i32; MOST_DIMS],
    pub buffer: u8,
    /// The bytes in an element.
    pub size: u8,
    pub usage: Usage,
    /// Whether it is a piece of a scan's output, which two layers share out between them.
    pub is_scanned: bool,
    padding: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Usage {
    /// Must lie apart from all that the layer writes.
    Read,
    /// Read before anything is written for the same output, so it may be that very output.
    ReadFirst,
    /// The output that a scan wrote one term earlier.
    Previous,
    Write,
    /// Any element of the buffer, read at a computed index.
    Gather,
    /// Any element of the buffer, written at a computed index.
    Scatter,
    /// Read by the program to no effect, so only its bounds matter.
    Unused,
    /// No memory: the offset itself is the value.
    Index,
}

impl Usage {
    /// Whether elements at the view's own offsets may be loaded.
    #[inline]
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::ReadFirst | Self::Previous)
    }

    #[inline]
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Scatter)
    }
}

impl View {
    pub fn new(buffer: u8, size: u8, usage: Usage, base: i64, strides: [i32; MOST_DIMS]) -> Self {
        Self { base, strides, buffer, size, usage, is_scanned: false, padding: 0 }
    }

    /// A view whose base and strides are given in elements, if they are not too large.
    pub fn of_elements(
        (buffer, size, usage): (u8, u8, Usage),
        base: i64,
        strides: impl IntoIterator<Item = i64>,
    ) -> Option<Self> {
        let mut view = Self::new(buffer, size, usage, base.checked_mul(size.into())?, [0; _]);
        for (bytes, elements) in view.strides.iter_mut().zip(strides) {
            *bytes = i32::try_from(elements).ok()?.checked_mul(size.into())?;
        }
        Some(view)
    }

    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Whether both are the same elements, whatever is done with them.
    pub fn is_same_place(&self, other: &Self) -> bool {
        (self.buffer, self.size, self.base) == (other.buffer, other.size, other.base)
            && self.strides == other.strides
            && self.is_strided()
            && other.is_strided()
    }

    /// Whether it is memory at offsets that the strides give.
    pub fn is_strided(&self) -> bool {
        !matches!(self.usage, Usage::Gather | Usage::Scatter | Usage::Index)
    }

    /// Whether the elements along `dim` follow one another.
    pub fn is_dense(&self, dim: usize) -> bool {
        self.strides[dim] == self.size.into()
    }

    /// A bit for each dimension that moves it.
    pub fn moving_dims(&self) -> u16 {
        self.strides.iter().rev().fold(0, |dims, &stride| dims << 1 | u16::from(stride != 0))
    }

    /// From the first byte of any element to the last, if no offset wraps.
    pub fn extent(&self, header: &Header) -> Option<Range<i64>> {
        let mut extent = self.base..self.base.checked_add(self.size.into())?;
        for dim in header.dims() {
            let reach = i64::from(self.strides[dim]) * i64::from(header.sizes[dim] - 1);
            let end = if reach < 0 { &mut extent.start } else { &mut extent.end };
            *end = end.checked_add(reach)?;
        }
        Some(extent)
    }
}
