//! Dot products of dense runs, several outputs at a time.

use super::{A, Arithmetic, B, C, Factor, Method, Problem, accumulate};
use crate::linalg::simd::{Simd, WIDTH};
use crate::linalg::walk::{Walker, positions};
use crate::linalg::{Pace, Paused};

/// As many as a vector has lanes, so that one transpose sums all their lanes.
const OUTPUTS: usize = WIDTH;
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
        let tasks = pace.phase(output_count.div_ceil(OUTPUTS as u64) * piece_count);
        let mut first_piece = tasks.start % piece_count;
        let first_output = tasks.start / piece_count * OUTPUTS as u64;
        let mut outputs = Walker::new(&problem.kept, first_output);
        let mut terms = Walker::new(&pieces, first_piece);

        for first in (first_output..output_count).step_by(OUTPUTS) {
            // Past the last output the walker starts again, so the spare ones are in bounds too.
            let mut group = [problem.firsts; OUTPUTS];
            for output in &mut group {
                *output = problem.at(outputs.advance());
            }
            let shares_a = group.iter().all(|output| output[A] == group[0][A]);
            for _ in core::mem::take(&mut first_piece)..piece_count {
                let length = PIECE.min(run.size - terms.inner_position() * PIECE);
                let piece = Piece { offsets: terms.advance(), length, factors: problem.factors };
                // SAFETY: each output's piece is a dense run of the problem's elements.
                unsafe {
                    let sums = match shares_a {
                        true => piece.multiply::<S, M, true>(simd, &group),
                        false => piece.multiply::<S, M, false>(simd, &group),
                    };
                    for (output, sum) in group
                        .iter()
                        .zip(sums)
                        .take((output_count - first).min(OUTPUTS as u64) as usize)
                    {
                        accumulate::<M>(output[C], sum);
                    }
                }
                pace.finish_task(length * OUTPUTS)?;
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
        group: &[[*mut u8; 3]; OUTPUTS],
    ) -> [u32; OUTPUTS] {
        let factor = |output: usize, which: usize, index: usize| {
            let output = if SHARES_A && which == A { 0 } else { output };
            group[output][which].wrapping_offset(self.offsets[which] + index as isize * M::SIZE)
        };
        let step = WIDTH * M::GROUP;
        let mut lanes = [simd.splat(M::EMPTY_SUM); OUTPUTS];
        // SAFETY: the caller vouches for `length` dense elements of `a` and `b`, for each output.
        unsafe {
            for vector in 0..self.length / step {
                for (output, sum) in lanes.iter_mut().enumerate() {
                    let a = M::read_groups(simd, self.factors[A], factor(output, A, vector * step));
                    let b = M::read_groups(simd, self.factors[B], factor(output, B, vector * step));
                    *sum = M::multiply_add(simd, a, b, *sum);
                }
            }
            let mut total = simd.splat(M::EMPTY_SUM);
            for lane in simd.transpose(lanes) {
                total = M::add_vectors(simd, total, lane);
            }
            let mut sums: [u32; OUTPUTS] = bytemuck::cast(total);
            for index in self.length / step * step..self.length {
                for (output, sum) in sums.iter_mut().enumerate() {
                    let a = M::read_one(self.factors[A], factor(output, A, index));
                    let b = M::read_one(self.factors[B], factor(output, B, index));
                    *sum = M::add(*sum, M::multiply(a, b));
                }
            }
            sums
        }
    }
}
