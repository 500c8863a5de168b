//! Steps through several dimensions as one flat sequence.

use super::array_of;
use super::grid::MOST_DIMS;

/// A dimension, with how far a step along it moves each of `N` offsets.
#[derive(Clone, Copy)]
pub struct Axis<const N: usize> {
    pub size: usize,
    pub strides: [isize; N],
}

impl<const N: usize> Axis<N> {
    pub const SINGLE: Self = Self { size: 1, strides: [0; N] };

    /// The axis in steps of `length`. The last step may be a short one.
    #[inline]
    pub fn in_steps_of(self, length: usize) -> Self {
        let strides = array_of(|it| self.strides[it].wrapping_mul(length as isize));
        Self { size: self.size.div_ceil(length), strides }
    }
}

pub type Axes<const N: usize> = heapless::Vec<Axis<N>, MOST_DIMS>;

/// The number of positions in `axes`.
pub fn positions<const N: usize>(axes: &[Axis<N>]) -> u64 {
    axes.iter().map(|axis| axis.size as u64).product()
}

/// A position in some axes, of which the last moves fastest. After the last it starts again.
pub struct Walker<'a, const N: usize> {
    outer: &'a [Axis<N>],
    inner: Axis<N>,
    counters: [usize; MOST_DIMS],
    inner_counter: usize,
    offsets: [isize; N],
}

impl<'a, const N: usize> Walker<'a, N> {
    /// Starts `index` positions in. No axis may be empty.
    #[inline(never)]
    pub fn new(axes: &'a [Axis<N>], mut index: u64) -> Self {
        let (&inner, outer) = axes.split_last().unwrap_or((&Axis::SINGLE, &[]));
        let (mut counters, mut offsets) = ([0; MOST_DIMS], [0; N]);
        for (axis, counter) in axes.iter().zip(&mut counters).rev() {
            if index == 0 {
                break;
            }
            (*counter, index) = ((index % axis.size as u64) as usize, index / axis.size as u64);
            step(&mut offsets, axis, *counter as isize);
        }
        Self { outer, inner, counters, inner_counter: counters[outer.len()], offsets }
    }

    /// The position along the last axis.
    #[inline(always)]
    pub fn inner_position(&self) -> usize {
        self.inner_counter
    }

    /// As [`Walker::advance`], by `count` positions that end no later than the last axis does.
    #[inline(always)]
    pub fn advance_by(&mut self, count: usize) -> [isize; N] {
        let here = self.offsets;
        self.inner_counter += count - 1;
        step(&mut self.offsets, &self.inner, count as isize - 1);
        self.advance();
        here
    }

    /// Gives `visit` each of the next `count` positions, with its number among them.
    #[inline(always)]
    pub fn take(&mut self, count: usize, mut visit: impl FnMut(usize, [isize; N])) {
        // Most groups lie inside one row, where the offsets can stay in registers.
        if !cfg!(bare) && self.inner_counter + count <= self.inner.size {
            let (mut offsets, inner) = (self.advance_by(count), self.inner);
            for index in 0..count {
                visit(index, offsets);
                step(&mut offsets, &inner, 1);
            }
        } else {
            (0..count).for_each(|index| visit(index, self.advance()));
        }
    }

    /// Gives the offsets here, and moves on.
    #[inline(always)]
    pub fn advance(&mut self) -> [isize; N] {
        let here = self.offsets;
        self.inner_counter += 1;
        step(&mut self.offsets, &self.inner, 1);
        if self.inner_counter == self.inner.size {
            self.carry();
        }
        here
    }

    /// Out of line, as is `new`: kernels advance in many places, and would be several times the size.
    #[inline(never)]
    fn carry(&mut self) {
        self.inner_counter = 0;
        step(&mut self.offsets, &self.inner, -(self.inner.size as isize));
        for (axis, counter) in self.outer.iter().zip(&mut self.counters).rev() {
            *counter += 1;
            if *counter < axis.size {
                return step(&mut self.offsets, axis, 1);
            }
            *counter = 0;
            step(&mut self.offsets, axis, 1 - axis.size as isize);
        }
    }
}

#[inline(always)]
fn step<const N: usize>(offsets: &mut [isize; N], axis: &Axis<N>, steps: isize) {
    for (offset, stride) in offsets.iter_mut().zip(axis.strides) {
        *offset = offset.wrapping_add(stride.wrapping_mul(steps));
    }
}
