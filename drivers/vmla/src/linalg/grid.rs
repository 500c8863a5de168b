//! The iterations of a loop nest, and indices that are linear in them.

use bytemuck::{Pod, Zeroable};

use super::array_of;
use super::space::Dim;

/// The deepest nest, after collapsed loops have been split.
pub const MOST_DIMS: usize = 8;
/// Keeps counts of iterations far from overflow.
const MOST_ITERATIONS: u64 = 1 << 56;

/// A base plus a stride for each dimension of a [`Grid`]. Arithmetic wraps, as the program's does.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Affine {
    pub base: i64,
    pub strides: [i64; MOST_DIMS],
}

impl Affine {
    pub fn constant(base: i64) -> Self {
        Self { base, strides: [0; MOST_DIMS] }
    }

    /// `strides` are for the first dimensions that were added to the grid.
    #[cfg(feature = "microkernels")]
    pub fn new(base: i64, strides: &[i64]) -> Self {
        let mut affine = Self::constant(base);
        affine.strides[..strides.len()].copy_from_slice(strides);
        affine
    }

    #[inline(always)]
    pub fn map(self, f: impl Fn(i64) -> i64) -> Self {
        Self { base: f(self.base), strides: array_of(|it| f(self.strides[it])) }
    }

    #[inline(always)]
    pub fn times(self, factor: i64) -> Self {
        self.map(|term| term.wrapping_mul(factor))
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let stride = |column: usize| self.strides[column].wrapping_add(other.strides[column]);
        Self { base: self.base.wrapping_add(other.base), strides: array_of(stride) }
    }
}

/// The dimensions of a nest, outermost first. None is empty.
#[derive(Default)]
pub struct Grid {
    pub(super) dims: heapless::Vec<Dim, MOST_DIMS>,
}

impl Grid {
    /// A grid with these sizes, if none is zero and they are not too large.
    #[cfg(feature = "microkernels")]
    pub fn new(sizes: &[u64]) -> Option<Self> {
        let mut grid = Self::default();
        sizes.iter().try_for_each(|&size| grid.push(size, 0).map(drop))?;
        Some(grid)
    }

    /// Adds an innermost dimension, and gives its column in each [`Affine`].
    pub fn push(&mut self, size: u64, loops: u8) -> Option<usize> {
        let iterations = self.dims.iter().map(|dim| dim.size as u64).product::<u64>();
        if !(1..=i32::MAX as u64).contains(&size) || iterations.checked_mul(size)? > MOST_ITERATIONS
        {
            return None;
        }
        let column = self.dims.len();
        self.dims.push(Dim { size: size as usize, column: column as u8, loops }).ok()?;
        Some(column)
    }

    /// The index that counts the iterations of `loops`, in their order.
    #[cfg(feature = "lifted")]
    pub fn position(&self, loops: u8) -> Affine {
        let (mut position, mut stride) = (Affine::constant(0), 1);
        for dim in self.dims.iter().rev().filter(|dim| dim.loops & loops != 0) {
            position.strides[usize::from(dim.column)] = stride;
            stride *= dim.size as i64;
        }
        position
    }

    /// The least and the greatest value of `index`, if no value wraps.
    #[inline]
    pub fn range(&self, index: &Affine) -> Option<(i64, i64)> {
        let (mut least, mut greatest) = (index.base, index.base);
        for dim in &self.dims {
            let reach = dim.stride(index).checked_mul(dim.size as i64 - 1)?;
            least = least.checked_add(reach.min(0))?;
            greatest = greatest.checked_add(reach.max(0))?;
        }
        Some((least, greatest))
    }

    /// Splits the first dimension along which `index` passes a multiple of `divisor` at even
    /// intervals. Gives its column, which keeps the inner part, the new column of the outer part,
    /// and the inner part's size.
    pub fn split(&mut self, index: &Affine, divisor: i64) -> Option<(usize, usize, i64)> {
        let (position, inner) = self.dims.iter().enumerate().find_map(|(position, dim)| {
            let (stride, size) = (dim.stride(index), dim.size as i64);
            let inner = (0 < stride && stride < divisor).then(|| divisor / stride)?;
            (inner * stride == divisor && inner < size && size % inner == 0)
                .then_some((position, inner as usize))
        })?;
        let (dim, column) = (self.dims[position], self.dims.len());
        let outer = Dim { size: dim.size / inner, column: column as u8, ..dim };
        self.dims.insert(position, outer).ok()?;
        self.dims[position + 1].size = inner;
        Some((dim.column.into(), column, inner as i64))
    }

    /// The quotient and remainder of `index` and a positive `divisor`, if both are linear.
    pub fn divide(&self, index: &Affine, divisor: i64) -> Option<(Affine, Affine)> {
        let part = |stride: i64| if stride % divisor == 0 { 0 } else { stride };
        let remainder = Affine { base: index.base % divisor, ..index.map(part) };
        let quotient = index.plus(remainder.times(-1)).map(|term| term / divisor);
        let (least, greatest) = self.range(&remainder)?;
        (self.range(index)?.0 >= 0 && least >= 0 && greatest < divisor)
            .then_some((quotient, remainder))
    }
}
