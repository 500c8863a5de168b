//! A matrix times a vector: the terms go in the lanes, and the weights are read where they lie.

use core::mem::MaybeUninit;

use bytemuck::Zeroable;

use super::finish::Corner;
use super::geometry::MOST_COLUMNS;
use super::memory::{CACHE_LINE, read, write};
use super::tile::Block;
use super::words::{Floats, Pairs, Words};
use crate::kernels::simd::{InstructionSet, Job, MOST_WIDTH, Simd};
use crate::layer::{Contraction, Factor, Numbers};

/// A vector's worth of these, from the right place, keeps only the last so many bytes of another.
static MASKS: [[u8; 4 * MOST_WIDTH]; 2] = [[0; _], [u8::MAX; _]];

/// Multiplies a block whose `words` are dense terms, at least a vector of them, and whose
/// `right_stride` is that of the columns. The caller vouches for its elements.
#[inline]
pub unsafe fn run(instructions: InstructionSet, contraction: &Contraction, block: &Block<'_>) {
    let factors = [contraction.left, contraction.right];
    match contraction.numbers {
        Numbers::Floats => instructions.run(Dot(Converted(Floats, factors), block)),
        Numbers::Bytes if factors.iter().all(|it| it.is_plain()) => {
            instructions.run(Dot(PlainBytes, block))
        }
        Numbers::Bytes => instructions.run(Dot(Converted(Pairs, factors), block)),
    }
}

/// How a vector of terms is read and multiplied.
trait Terms: Copy {
    type Words: Words;
    /// How many a word holds.
    const GROUP: usize = Self::Words::GROUP;

    /// The left factor's terms, or the right one's. The caller vouches for them.
    unsafe fn read<S: Simd>(self, simd: S, factor: usize, from: *const u8) -> S::Vector;
    fn multiply_add<S: Simd>(
        simd: S,
        left: S::Vector,
        right: S::Vector,
        sum: S::Vector,
    ) -> S::Vector;
}

#[derive(Clone, Copy)]
struct Converted<W>(W, [Factor; 2]);

impl<W: Words> Terms for Converted<W> {
    type Words = W;

    #[inline(always)]
    unsafe fn read<S: Simd>(self, simd: S, factor: usize, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe { W::along(simd, self.1[factor], from) }
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(
        simd: S,
        left: S::Vector,
        right: S::Vector,
        sum: S::Vector,
    ) -> S::Vector {
        W::multiply_add(simd, left, right, sum)
    }
}

#[derive(Clone, Copy)]
struct PlainBytes;

impl Terms for PlainBytes {
    type Words = Pairs;
    const GROUP: usize = 4;

    #[inline(always)]
    unsafe fn read<S: Simd>(self, _: S, _: usize, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe { read(from) }
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(
        simd: S,
        left: S::Vector,
        right: S::Vector,
        sum: S::Vector,
    ) -> S::Vector {
        simd.dot_bytes(left, right, sum)
    }
}

struct Dot<'d, T>(T, &'d Block<'d>);

impl<T: Terms> Job for Dot<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (block, size) = (self.1, T::Words::SIZE);
        let step = S::WIDTH * T::GROUP;
        assert!(block.words >= step);
        // The last vector overlaps the one before, whose terms are masked out of it.
        let (whole, rest) = (block.words / step * step * size, block.words % step);
        let mask = &MASKS.as_flattened()[4 * (MOST_WIDTH - S::WIDTH) + rest * 4 / T::GROUP..];
        let mask: S::Vector = bytemuck::pod_read_unaligned(&mask[..size_of::<S::Vector>()]);
        let last = (rest != 0).then_some(((block.words - step) * size, mask));

        let (output, full) = (*block.output, block.columns / S::WIDTH * S::WIDTH);
        let mut memory = [MaybeUninit::<u32>::uninit(); MOST_COLUMNS];
        let totals = memory[..block.columns.next_multiple_of(S::WIDTH)].as_mut_ptr().cast::<u8>();
        for row in 0..block.rows {
            // SAFETY: the caller of `run` vouches for the block. Each total is written, then read.
            unsafe {
                let left = block.left.row(row);
                let start = self.start(simd, left, whole, last);
                let factors = |column: usize| {
                    [left.cast_const(), block.right.offset(column as isize * block.right_stride)]
                };
                for column in (0..full).step_by(S::WIDTH) {
                    let sums = self.sums(simd, factors(column), S::WIDTH, start, whole, last);
                    write(totals.add(4 * column), sums);
                }
                if full < block.columns {
                    let sums =
                        self.sums(simd, factors(full), block.columns - full, start, whole, last);
                    write(totals.add(4 * full), sums);
                }
                // Finishing a vector is one long chain. Done together, the chains overlap.
                for column in (0..block.columns).step_by(S::WIDTH) {
                    let corner =
                        Corner { row, column, lanes: S::WIDTH.min(block.columns - column) };
                    let output = output.for_columns::<S, T::Words, 1>(column);
                    let [first] = output.start::<S, T::Words, 1>(simd, column, block.start);
                    let sums = T::Words::add(simd, read(totals.add(4 * column)), first);
                    output.finish::<S, T::Words, 1, 1>(simd, corner, [[sums]]);
                }
            }
        }
    }
}

/// The offset of a last vector that is not whole, and its mask.
type Last<S> = Option<(usize, <S as Simd>::Vector)>;

impl<T: Terms> Dot<'_, T> {
    /// What the lanes of a row's sums start from: nothing, or less the error of [`Simd::dot_bytes`].
    #[inline(always)]
    unsafe fn start<S: Simd>(
        &self,
        simd: S,
        left: *const u8,
        whole: usize,
        last: Last<S>,
    ) -> S::Vector {
        let (zero, ones) = (simd.splat(0), simd.splat(u32::MAX));
        if T::GROUP != 4 {
            return if T::GROUP == 1 { simd.splat((-0.0f32).to_bits()) } else { zero };
        }
        let mut error = zero;
        // SAFETY: the caller vouches for the row.
        unsafe {
            for offset in (0..whole).step_by(size_of::<S::Vector>()) {
                error = simd.dot_bytes(read(left.add(offset)), zero, error);
            }
            if let Some((offset, mask)) = last {
                error = simd.dot_bytes(simd.and(read(left.add(offset)), mask), zero, error);
            }
        }
        simd.add_i32(simd.xor(error, ones), simd.splat(1))
    }

    /// The sums of so many `columns`, each in its lane.
    #[inline(always)]
    unsafe fn sums<S: Simd>(
        &self,
        simd: S,
        [left, right]: [*const u8; 2],
        columns: usize,
        start: S::Vector,
        whole: usize,
        last: Last<S>,
    ) -> S::Vector {
        let Self(terms, block) = *self;
        let (mut sums, step) = (S::Square::zeroed(), S::WIDTH * T::GROUP * T::Words::SIZE);
        sums.as_mut().fill(start);
        let column = |lane: usize| {
            right.wrapping_offset(lane.min(columns - 1) as isize * block.right_stride)
        };
        // SAFETY: the caller vouches for the row and the columns.
        unsafe {
            let mut offset = 0;
            while offset < whole {
                let left = terms.read(simd, 0, left.add(offset));
                // Where the next columns follow these, they are fetched at the same pace.
                let ahead = right.wrapping_offset(S::WIDTH as isize * block.right_stride);
                for line in 0..(S::WIDTH * step).div_ceil(CACHE_LINE) {
                    simd.prefetch(ahead.wrapping_add(offset * S::WIDTH + line * CACHE_LINE));
                }
                for (lane, sum) in sums.as_mut().iter_mut().enumerate() {
                    *sum = T::multiply_add(
                        simd,
                        left,
                        terms.read(simd, 1, column(lane).add(offset)),
                        *sum,
                    );
                }
                offset += step;
            }
            if let Some((offset, mask)) = last {
                // Zero times minus zero changes no float, not even the sign of a zero.
                let empty = simd.and(
                    simd.xor(mask, simd.splat(u32::MAX)),
                    if T::GROUP == 1 { start } else { simd.splat(0) },
                );
                let left = simd.xor(simd.and(terms.read(simd, 0, left.add(offset)), mask), empty);
                for (lane, sum) in sums.as_mut().iter_mut().enumerate() {
                    let right = simd.and(terms.read(simd, 1, column(lane).add(offset)), mask);
                    *sum = T::multiply_add(simd, left, right, *sum);
                }
            }
        }
        simd.sum_rows(
            sums,
            #[inline(always)]
            |a, b| T::Words::add(simd, a, b),
        )
    }
}
