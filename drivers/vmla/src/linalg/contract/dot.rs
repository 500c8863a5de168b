//! Dot products of dense runs, for as many outputs at a time as a vector has lanes: one transpose
//! then sums all their lanes.

use bytemuck::Zeroable;

use super::{
    A, Arithmetic, B, C, Factor, Method, Problem, SUM_SIZE, accumulate, accumulate_vector,
};
use crate::linalg::simd::{MOST_WIDTH, Simd};
use crate::linalg::walk::{Axis, Walker, positions};
use crate::linalg::{Pace, Paused};

/// The longest run in one task.
const PIECE: usize = 1024;

pub struct Dot;

impl Method for Dot {
    #[inline(always)]
    fn run<S: Simd, M: Arithmetic>(
        simd: S,
        problem: &Problem,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        let run = problem.run();
        let mut pieces = problem.summed.clone();
        pieces.pop();
        pieces.extend([run.in_steps_of(PIECE)]);
        let (output_count, piece_count) = (positions(&problem.kept), positions(&pieces));
        let tasks = pace.phase(output_count.div_ceil(S::WIDTH as u64) * piece_count);
        let mut first_piece = tasks.start % piece_count;
        let first_output = tasks.start / piece_count * S::WIDTH as u64;
        let mut outputs = Walker::new(&problem.kept, first_output);
        let row = problem.kept.last().copied().unwrap_or(Axis::SINGLE);
        let mut terms = Walker::new(&pieces, first_piece);

        for first in (first_output..output_count).step_by(S::WIDTH) {
            let is_row = problem.kept.len() == 1 || outputs.inner_position() + S::WIDTH <= row.size;
            // Past the last output the walker starts again, so the spare ones are in bounds too.
            let mut group = [problem.firsts; MOST_WIDTH];
            let group = &mut group[..S::WIDTH];
            outputs.take(
                S::WIDTH,
                #[inline(always)]
                |output, offsets| group[output] = problem.at(offsets),
            );
            let count = (output_count - first).min(S::WIDTH as u64) as usize;
            let shares_a = is_row && row.strides[A] == 0;
            let is_dense = is_row && row.strides[C] == SUM_SIZE;
            for _ in core::mem::take(&mut first_piece)..piece_count {
                let length = PIECE.min(run.size - terms.inner_position() * PIECE);
                let piece = Piece { offsets: terms.advance(), length, factors: problem.factors };
                // SAFETY: each output's piece is a dense run of the problem's elements.
                unsafe {
                    let sums = match shares_a {
                        true => piece.multiply::<S, M, true>(simd, group),
                        false => piece.multiply::<S, M, false>(simd, group),
                    };
                    if is_dense {
                        accumulate_vector::<S, M>(simd, group[0][C], 0..count, sums[0]);
                    } else {
                        for (output, sum) in group[..count].iter().zip(bytemuck::cast_slice(&sums))
                        {
                            accumulate::<M>(output[C], *sum);
                        }
                    }
                }
                pace.finish_task(length * S::WIDTH)?;
            }
        }
        Ok(())
    }
}

struct Piece {
    offsets: [isize; 3],
    length: usize,
    factors: [Factor; 2],
}

impl Piece {
    #[inline(always)]
    unsafe fn multiply<S: Simd, M: Arithmetic, const SHARES_A: bool>(
        &self,
        simd: S,
        group: &[[*mut u8; 3]],
    ) -> [S::Vector; 1] {
        let factor = |output: usize, which: usize, index: usize| {
            let output = if SHARES_A && which == A { 0 } else { output };
            group[output][which].wrapping_offset(self.offsets[which] + index as isize * M::SIZE)
        };
        let step = S::WIDTH * M::GROUP;
        let mut lanes = S::Square::zeroed();
        lanes.as_mut().fill(simd.splat(M::EMPTY_SUM));
        // SAFETY: the caller vouches for `length` dense elements of `a` and `b`, for each output.
        unsafe {
            for vector in 0..self.length / step {
                for (output, sum) in lanes.as_mut().iter_mut().enumerate() {
                    let a = M::read_groups(simd, self.factors[A], factor(output, A, vector * step));
                    let b = M::read_groups(simd, self.factors[B], factor(output, B, vector * step));
                    *sum = M::multiply_add(simd, a, b, *sum);
                }
            }
            let mut total = simd.splat(M::EMPTY_SUM);
            for &lane in simd.transpose(lanes).as_ref() {
                total = M::add_vectors(simd, total, lane);
            }
            let mut sums = [total];
            for index in self.length / step * step..self.length {
                for (output, sum) in bytemuck::cast_slice_mut(&mut sums).iter_mut().enumerate() {
                    let a = M::read_one(self.factors[A], factor(output, A, index));
                    let b = M::read_one(self.factors[B], factor(output, B, index));
                    *sum = M::add(*sum, M::multiply(a, b));
                }
            }
            sums
        }
    }
}
