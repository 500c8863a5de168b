//! A layer with a bounded number of terms for each output.
//!
//! Nearly every layer is one pass. One with more than [`MOST_TERMS`] keeps its accumulators in
//! memory, so it can be cut along its serial dimensions.

use core::ops::Range;

use super::simd::InstructionSet;
use crate::layer::{Checked, Dims, Header, Layer, MOST_TERMS, View};

pub struct Pass<'p> {
    pub checked: &'p Checked<'p>,
    pub layer: Layer<'p>,
    pub instructions: InstructionSet,
    /// The pass covers `sizes` positions from `origin`, all inside the layer.
    sizes: Dims,
    origin: Dims,
    is_whole: bool,
}

impl<'p> Pass<'p> {
    pub fn count(header: &Header) -> u64 {
        Self::cut(header).map_or(1, |(dim, length)| {
            let outer = header.count(header.serial_dims().start..dim);
            outer * u64::from(header.sizes[dim].div_ceil(length))
        })
    }

    #[inline]
    pub fn new(checked: &'p Checked<'p>, number: u64, instructions: InstructionSet) -> Self {
        let layer = checked.layer();
        let mut pass = Self {
            checked,
            layer,
            instructions,
            sizes: layer.header.sizes,
            origin: [0; _],
            is_whole: true,
        };
        if let Some((cut, length)) = Self::cut(layer.header) {
            pass.restrict(cut, length, number);
        }
        pass
    }

    /// The dimension that passes share out, and how much of it each gets.
    #[inline]
    fn cut(header: &Header) -> Option<(usize, u32)> {
        let mut inner = 1;
        header.serial_dims().rev().find_map(|dim| {
            let before = inner;
            inner *= u64::from(header.sizes[dim]);
            (inner > MOST_TERMS).then(|| (dim, MOST_TERMS as u32 / before as u32))
        })
    }

    #[cold]
    fn restrict(&mut self, cut: usize, length: u32, mut number: u64) {
        self.is_whole = false;
        for dim in (self.layer.header.serial_dims().start..=cut).rev() {
            let step = if dim == cut { length } else { 1 };
            let pieces = u64::from(self.sizes[dim].div_ceil(step));
            self.origin[dim] = (number % pieces) as u32 * step;
            self.sizes[dim] = step.min(self.sizes[dim] - self.origin[dim]);
            number /= pieces;
        }
    }

    #[inline]
    pub fn sizes(&self) -> &Dims {
        &self.sizes
    }

    /// The number of positions in `dims`, which are all parallel or all serial.
    #[inline]
    pub fn positions(&self, dims: Range<usize>) -> u32 {
        self.sizes[dims].iter().product()
    }

    /// How many terms each output has in any pass of the layer, at most.
    #[inline]
    pub fn most_terms(&self) -> u32 {
        self.layer.header.terms().min(MOST_TERMS) as u32
    }

    /// The offset in its buffer of the view's element at `position` in the pass.
    #[inline]
    pub fn offset(&self, view: &View, position: &Dims) -> i64 {
        let dims = view.strides.iter().zip(position).zip(&self.origin);
        dims.take(self.layer.header.rank.into()).fold(view.base, |sum, ((&stride, at), origin)| {
            sum.wrapping_add(i64::from(stride) * i64::from(origin + at))
        })
    }

    /// The address of the same, for a view of memory.
    #[inline]
    pub fn address(&self, view: &View, position: &Dims) -> *mut u8 {
        self.checked.buffer(view).as_ptr().wrapping_offset(self.offset(view, position) as isize)
    }

    /// The address of an element whose `position` is zero but in `dims`, which are parallel.
    #[inline(always)]
    pub fn address_in(
        &self,
        view: &View,
        position: &Dims,
        dims: impl Iterator<Item = usize>,
    ) -> *mut u8 {
        let start = if self.is_whole { view.base } else { self.offset(view, &[0; _]) };
        let offset = dims
            .fold(start, |sum, dim| sum + i64::from(view.strides[dim]) * i64::from(position[dim]));
        self.checked.buffer(view).as_ptr().wrapping_offset(offset as isize)
    }
}
