//! A loop nest with its operands, known to stay in bounds.

use core::marker::PhantomData;

use yuree_core::memory::Span;

use super::array_of;
use super::grid::{Affine, Grid, MOST_DIMS};
use super::walk::{Axes, Axis};

/// The most loads, stores and indices used as data in one nest.
pub const MOST_OPERANDS: usize = 24;

/// One dimension of a nest.
#[derive(Clone, Copy)]
pub struct Dim {
    pub size: usize,
    /// Which of an [`Affine`]'s strides is this dimension's.
    pub(super) column: u8,
    /// A bit for each of the program's loops that the dimension came from.
    pub loops: u8,
}

impl Dim {
    /// A dimension of one iteration, which stands in where a nest has too few.
    pub const SINGLE: Self = Self { size: 1, column: 0, loops: 0 };

    #[inline(always)]
    pub fn stride(self, index: &Affine) -> i64 {
        index.strides[usize::from(self.column) % MOST_DIMS]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Read,
    Write,
}

/// Elements of memory, one for each iteration, or a bare index.
pub struct Operand {
    start: *mut u8,
    /// For memory, the offset from `start` in bytes.
    offset: Affine,
    /// The size of an element; zero for a bare index.
    size: usize,
    usage: Usage,
    addresses: core::ops::Range<usize>,
}

impl Operand {
    /// For any iteration, `size` bytes at `start` plus `offset` may be read, and written too if
    /// the operand [`is_written`](Operand::is_written).
    #[inline(always)]
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    #[inline(always)]
    pub fn offset(&self) -> &Affine {
        &self.offset
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    pub fn is_written(&self) -> bool {
        self.usage == Usage::Write
    }

    /// Whether any of `length` bytes at `address` lies between the operand's first and last.
    #[inline(always)]
    pub fn reaches(&self, address: usize, length: usize) -> bool {
        self.addresses.start < address + length && address < self.addresses.end
    }

    /// From the operand's first byte to its last.
    #[cfg(feature = "lifted")]
    pub fn addresses(&self) -> core::ops::Range<usize> {
        self.addresses.clone()
    }

    /// The address after the last byte of any element. All bytes from any element to here may be read.
    pub(super) fn end(&self) -> usize {
        self.addresses.end
    }

    pub(super) fn first(&self) -> *mut u8 {
        self.start.wrapping_offset(self.offset.base as isize)
    }
}

/// The dimensions and the operands of a nest.
pub struct Space<'s> {
    grid: Grid,
    /// How many of the dimensions, from the first, may run in any order.
    parallel: usize,
    operands: heapless::Vec<Operand, MOST_OPERANDS>,
    memory: PhantomData<Span<'s>>,
}

impl<'s> Space<'s> {
    #[inline(always)]
    pub fn new(grid: Grid) -> Self {
        Self { grid, parallel: 0, operands: heapless::Vec::new(), memory: PhantomData }
    }

    /// Adds the elements of `size` bytes that `index` picks from `span`, if all are inside it.
    pub fn add(&mut self, span: Span<'s>, size: usize, index: &Affine, usage: Usage) -> Option<()> {
        let (least, greatest) = self.grid.range(index)?;
        let count = greatest.checked_sub(least)? as u64 + 1;
        let touched = span.elements(size, least.try_into().ok()?, count).ok()?;
        if usage == Usage::Write && !span.is_writable() {
            return None;
        }
        let first = touched.as_ptr().addr();
        let (offset, addresses) = (index.times(size as i64), first..first + touched.len());
        self.operands.push(Operand { start: span.as_ptr(), offset, size, usage, addresses }).ok()
    }

    /// Adds an index that is used as data.
    pub fn add_index(&mut self, index: &Affine) -> Option<()> {
        let start = core::ptr::null_mut();
        let operand =
            Operand { start, offset: *index, size: 0, usage: Usage::Read, addresses: 0..0 };
        self.operands.push(operand).ok()
    }

    #[inline(always)]
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    pub fn iterations(&self) -> u64 {
        self.grid.dims.iter().map(|dim| dim.size as u64).product()
    }

    /// The dimensions whose iterations write different elements, the fastest in memory last.
    pub fn parallel_dims(&self) -> &[Dim] {
        &self.grid.dims[..self.parallel]
    }

    /// The dimensions along which some element is written again, in the program's order.
    pub fn serial_dims(&self) -> &[Dim] {
        &self.grid.dims[self.parallel..]
    }

    /// Whether two operands may share a byte.
    pub fn overlap(&self, a: usize, b: usize) -> bool {
        let other = &self.operands[b].addresses;
        !other.is_empty() && self.operands[a].reaches(other.start, other.len())
    }

    /// Whether two operands are the same element in every iteration.
    pub fn coincide(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.operands[a], &self.operands[b]);
        let same_stride = |dim: &Dim| dim.stride(&a.offset) == dim.stride(&b.offset);
        (a.first(), a.size) == (b.first(), b.size) && self.grid.dims.iter().all(same_stride)
    }

    /// Sorts the dimensions into parallel and serial ones, and merges those that can be.
    ///
    /// Says whether two iterations that write one element always agree in the parallel dimensions.
    /// If not, the order of the writes is lost.
    pub fn arrange(&mut self) -> bool {
        let Self { grid, operands, .. } = self;
        let written = || operands.iter().filter(|it| it.is_written()).map(|it| &it.offset);
        let Some(first) = written().next() else { return false };
        let dims = &mut grid.dims;
        dims.retain(|dim| dim.size > 1);
        let is_injective = written().all(|offset| is_injective(dims, offset));

        let is_parallel = |dim: &Dim| written().all(|offset| dim.stride(offset) != 0);
        let key = |dim: &Dim| if is_parallel(dim) { dim.stride(first).unsigned_abs() } else { 0 };
        // An insertion sort is stable, so serial dimensions keep their order.
        for sorted in 1..dims.len() {
            let next = key(&dims[sorted]);
            let place = dims[..sorted].iter().position(|dim| key(dim) < next);
            if let Some(place) = place {
                dims[place..=sorted].rotate_right(1);
            }
        }
        for outer in (0..dims.len().saturating_sub(1)).rev() {
            let (wide, narrow) = (dims[outer], dims[outer + 1]);
            let continues = |it: &Operand| {
                narrow.stride(&it.offset).wrapping_mul(narrow.size as i64)
                    == wide.stride(&it.offset)
            };
            let size = wide.size.checked_mul(narrow.size).filter(|&size| size <= i32::MAX as usize);
            if let Some(size) = size.filter(|_| operands.iter().all(continues)) {
                dims[outer + 1] = Dim { size, loops: wide.loops | narrow.loops, ..narrow };
                dims.remove(outer);
            }
        }
        self.parallel = dims.iter().filter(|dim| is_parallel(dim)).count();
        is_injective
    }

    /// `dims` with the strides of some of the operands.
    #[inline]
    pub(super) fn axes<const N: usize>(&self, dims: &[Dim], operands: [usize; N]) -> Axes<N> {
        let strides =
            |dim: &Dim| array_of(|it| dim.stride(&self.operands[operands[it]].offset) as isize);
        dims.iter().map(|dim| Axis { size: dim.size, strides: strides(dim) }).collect()
    }

    /// All dimensions, serial ones first.
    pub(super) fn serial_then_parallel(&self) -> heapless::Vec<Dim, MOST_DIMS> {
        self.serial_dims().iter().chain(self.parallel_dims()).copied().collect()
    }
}

/// Whether each dimension that moves `offset` steps over all that the shorter-strided ones cover.
fn is_injective(dims: &[Dim], offset: &Affine) -> bool {
    let stride = |dim: &Dim| dim.stride(offset).unsigned_abs();
    dims.iter().filter(|dim| stride(dim) != 0).all(|dim| {
        let inner = dims.iter().filter(|it| it.column != dim.column && stride(it) <= stride(dim));
        inner.map(|it| stride(it) * (it.size as u64 - 1)).sum::<u64>() < stride(dim)
    })
}
