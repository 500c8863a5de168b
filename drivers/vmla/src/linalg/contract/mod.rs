//! Contractions: `c += a * b` over any nest, which covers matrix products and convolutions.
//!
//! The strides alone decide which of four kernels runs:
//!
//! | Kernel | Needs | Typical of |
//! |---|---|---|
//! | `blocked` | one axis that leaves `a` in place, and others that leave `b` | matmul, convolution |
//! | `lanewise` | an axis along which `c` is dense, and `a` and `b` dense or still | depthwise |
//! | `dot` | a summed axis along which `a` and `b` are dense | matrix times vector |
//! | `plain`, or `lanewise` with one lane | nothing | strided channels-first depthwise, tiny sizes |

#![allow(unsafe_code)]

/// A loop of up to six steps whose arrays stay in registers even in a build for size.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {{
        const { assert!($count <= 6) };
        unrolled!($index in $count => $body, 0 1 2 3 4 5);
    }};
    ($index:ident in $count:expr => $body:expr, $($step:literal)*) => {$(
        if const { $step < $count } {
            let $index: usize = const { $step % $count };
            $body;
        }
    )*};
}

mod arithmetic;
mod blocked;
mod dot;
mod lanewise;
mod pack;
mod plain;

use core::ops::Range;

use super::simd::{InstructionSet, Job, Simd};
use super::walk::{Axes, Axis};
use super::{Pace, Paused, Space};
pub use arithmetic::Factor;
use arithmetic::{Arithmetic, Bytes, Floats};

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;
/// The size of an element of `c`.
const SUM_SIZE: isize = 4;
/// With fewer rows than this, packing a panel costs more than it saves.
const LEAST_BLOCKED_ROWS: u64 = 3;

/// What is multiplied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    /// `f32`s, summed in `f32`s.
    Floats,
    /// Bytes, summed in `i32`s that wrap.
    Bytes([Factor; 2]),
}

/// Which operands of a [`Space`] are `a`, `b` and `c`.
pub struct Contraction {
    pub operands: [usize; 3],
    pub numbers: Numbers,
}

/// A contraction whose every element is in bounds.
struct Problem {
    /// The first elements of `a`, `b` and `c`.
    firsts: [*mut u8; 3],
    /// Up to here, `a` and `b` may be read past an element, to fill a vector.
    ends: [usize; 2],
    factors: [Factor; 2],
    /// The axes along which `c` moves, the densest last.
    kept: Axes<3>,
    /// The axes that are summed over. Never empty.
    summed: Axes<3>,
}

impl Space<'_> {
    /// Adds the products to `c`, in no particular order. The space must have been arranged.
    pub fn contract(
        &self,
        Contraction { operands, numbers }: Contraction,
        instructions: InstructionSet,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        let (factor_size, factors) = match numbers {
            Numbers::Floats => (Floats::SIZE, [Factor::SIGNED; 2]),
            Numbers::Bytes(factors) => (Bytes::SIZE, factors),
        };
        let operand = |which: usize| &self.operands()[operands[which]];
        let (a, b, c) = (operand(A), operand(B), operand(C));
        let sizes = [a.size() as isize, b.size() as isize, c.size() as isize];
        assert!(sizes == [factor_size, factor_size, SUM_SIZE] && c.is_written());
        let mut problem = Problem {
            firsts: [a.first(), b.first(), c.first()],
            ends: [a.end(), b.end()],
            factors,
            kept: self.axes(self.parallel_dims(), operands),
            summed: self.axes(self.serial_dims(), operands),
        };
        if problem.summed.is_empty() {
            problem.summed.extend([Axis::SINGLE]);
        }
        match numbers {
            Numbers::Floats => problem.solve(Floats, instructions, pace),
            Numbers::Bytes(_) => problem.solve(Bytes, instructions, pace),
        }
    }
}

impl Problem {
    fn solve<M: Arithmetic>(
        &mut self,
        arithmetic: M,
        instructions: InstructionSet,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        let (columns, run) = (self.kept.last().copied().unwrap_or(Axis::SINGLE), self.run());
        let is_dense_or_still = |stride| stride == M::SIZE || stride == 0;
        let has_lanes = columns.strides[C] == SUM_SIZE
            && columns.strides[..C].iter().all(|&stride| is_dense_or_still(stride));
        let has_dense_sum = run.strides[..C] == [M::SIZE; 2];
        let (last, mut axes) = (self.kept.len().saturating_sub(1), (0..self.kept.len()).rev());

        if !self.factors.iter().all(Factor::fits_pairs) {
            plain::run::<M>(self, pace)
        } else if self.choose_columns(last, LEAST_BLOCKED_ROWS) {
            self.solve_in_blocks(arithmetic, instructions, pace)
        } else if has_lanes && let Some(instructions) = instructions.filled_by(columns.size) {
            instructions.run(Kernel(lanewise::Lanewise, arithmetic, self, pace))
        } else if axes.clone().any(|axis| self.choose_columns(axis, LEAST_BLOCKED_ROWS)) {
            self.solve_in_blocks(arithmetic, instructions, pace)
        } else if has_dense_sum
            && let Some(instructions) = instructions.filled_by(run.size / M::GROUP)
        {
            instructions.run(Kernel(dot::Dot, arithmetic, self, pace))
        } else if axes.any(|axis| {
            self.kept[axis].strides[..C].contains(&M::SIZE) && self.choose_columns(axis, 1)
        }) {
            self.solve_in_blocks(arithmetic, instructions, pace)
        } else if cfg!(bare) {
            plain::run::<M>(self, pace)
        } else {
            let instructions = instructions.filled_by(8).unwrap_or(instructions);
            instructions.run(Kernel(lanewise::Singly, arithmetic, self, pace))
        }
    }

    fn solve_in_blocks<M: Arithmetic>(
        &self,
        arithmetic: M,
        instructions: InstructionSet,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        // A vector that is over half full does as well as a narrower one.
        let lanes = self.kept.last().map_or(1, |columns| 2 * columns.size - 1);
        let instructions = instructions.filled_by(lanes.max(8)).unwrap_or(instructions);
        instructions.run(Kernel(blocked::Blocked, arithmetic, self, pace))
    }

    /// Makes `axis` the last of those kept, with `a` still along it, if `blocked` can use it so.
    fn choose_columns(&mut self, axis: usize, least_rows: u64) -> bool {
        let Some(columns) = self.kept.get(axis).copied() else { return false };
        let (still, moving) = if columns.strides[A] == 0 { (A, B) } else { (B, A) };
        let rows = self.kept.iter().filter(|it| it.strides[moving] == 0);
        let rows: u64 = rows.map(|it| it.size as u64).product();
        if columns.strides[still] != 0 || columns.strides[moving] == 0 || rows < least_rows {
            return false;
        }
        self.kept[axis..].rotate_left(1);
        if still == B {
            self.firsts.swap(A, B);
            self.ends.swap(A, B);
            self.factors.swap(A, B);
            self.kept.iter_mut().chain(&mut self.summed).for_each(|it| it.strides.swap(A, B));
        }
        true
    }

    /// The innermost summed axis.
    fn run(&self) -> Axis<3> {
        self.summed.last().copied().unwrap_or(Axis::SINGLE)
    }

    /// The elements of `a`, `b` and `c` at `offsets` from their first.
    #[inline(always)]
    fn at(&self, offsets: [isize; 3]) -> [*mut u8; 3] {
        let [a, b, c] = self.firsts;
        [
            a.wrapping_offset(offsets[A]),
            b.wrapping_offset(offsets[B]),
            c.wrapping_offset(offsets[C]),
        ]
    }
}

/// One of the kernels that use vectors.
trait Method {
    /// Must be `#[inline(always)]`, as [`Job::run`] must.
    fn run<S: Simd, M: Arithmetic>(
        simd: S,
        problem: &Problem,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused>;
}

struct Kernel<'k, 's, K, M>(K, M, &'k Problem, &'k mut Pace<'s>);

impl<K: Method, M: Arithmetic> Job for Kernel<'_, '_, K, M> {
    type Output = Result<(), Paused>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        K::run::<S, M>(simd, self.2, self.3)
    }
}

/// Reads a value at any alignment.
#[inline(always)]
unsafe fn read<T: bytemuck::Pod>(from: *const u8) -> T {
    // SAFETY: the caller vouches for the bytes.
    unsafe { from.cast::<T>().read_unaligned() }
}

/// Adds `sum` to the element of `c` at `to`.
#[inline(always)]
unsafe fn accumulate<M: Arithmetic>(to: *mut u8, sum: u32) {
    // SAFETY: the caller vouches for the element.
    unsafe { to.cast::<u32>().write_unaligned(M::add(read(to), sum)) }
}

/// Adds `lanes` of `sums` to the dense elements of `c` whose first lane would be at `to`.
#[inline(always)]
unsafe fn accumulate_vector<S: Simd, M: Arithmetic>(
    simd: S,
    to: *mut u8,
    lanes: Range<usize>,
    sums: S::Vector,
) {
    // SAFETY: the caller vouches for the elements.
    unsafe {
        if lanes == (0..S::WIDTH) {
            to.cast::<S::Vector>().write_unaligned(M::add_vectors(simd, read(to), sums));
        } else {
            let totals = M::add_vectors(simd, simd.read_some(to, lanes.clone()), sums);
            simd.write_some(to, lanes, totals);
        }
    }
}
