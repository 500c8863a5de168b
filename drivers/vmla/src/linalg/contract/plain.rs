//! One multiply-add at a time, for any strides.

use super::{A, Arithmetic, B, C, Problem, accumulate};
use crate::linalg::walk::{Walker, positions};
use crate::linalg::{Pace, Paused};

/// The most multiply-adds in one task.
const PIECE: u64 = 256;

pub fn run<M: Arithmetic>(problem: &Problem, pace: &mut Pace<'_>) -> Result<(), Paused> {
    let depth = positions(&problem.summed);
    let pieces = depth.div_ceil(PIECE);
    let tasks = pace.phase(positions(&problem.kept) * pieces);
    let mut done = tasks.start % pieces * PIECE;
    let mut outputs = Walker::new(&problem.kept, tasks.start / pieces);
    let mut terms = Walker::new(&problem.summed, done);
    let mut output = problem.at(outputs.advance());
    for _ in tasks {
        let count = PIECE.min(depth - done);
        let mut sum = M::EMPTY_SUM;
        // SAFETY: the walkers give only positions of the problem, whose elements are in bounds.
        unsafe {
            for _ in 0..count {
                let term = terms.advance();
                let a = M::read_one(problem.factors[A], output[A].offset(term[A]));
                let b = M::read_one(problem.factors[B], output[B].offset(term[B]));
                sum = M::add(sum, M::multiply(a, b));
            }
            accumulate::<M>(output[C], sum);
        }
        done += count;
        if done == depth {
            (done, output) = (0, problem.at(outputs.advance()));
        }
        pace.finish_task(4 * count as usize)?;
    }
    Ok(())
}
