//! Each lane of a vector is an output of its own, as the channels of a depthwise convolution are.
//!
//! The last kept axis fills at least one vector. A short last vector overlaps the one before it.

use super::{A, Arithmetic, B, C, Factor, Method, Problem, accumulate_vector};
use crate::linalg::simd::Simd;
use crate::linalg::walk::{Axis, Walker, positions};
use crate::linalg::{Pace, Paused};

/// Vectors that are summed side by side, to hide the latency of each sum.
const VECTORS: usize = 4;
/// The most terms in one task.
const DEPTH: usize = 32;

pub struct Lanewise;

impl Method for Lanewise {
    #[inline(always)]
    fn run<S: Simd, M: Arithmetic>(
        simd: S,
        problem: &Problem,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        let mut vectors = problem.kept.clone();
        let lanes = vectors.pop().unwrap_or(Axis::SINGLE);
        vectors.extend([lanes.in_steps_of(S::WIDTH)]);
        // With one lane, dense and still are the same.
        let is_dense = |which: usize| S::WIDTH == 1 || lanes.strides[which] != 0;
        match (is_dense(A), is_dense(B)) {
            (true, true) => run::<S, M, true, true>(simd, problem, &vectors, pace),
            (true, false) => run::<S, M, true, false>(simd, problem, &vectors, pace),
            (false, true) => run::<S, M, false, true>(simd, problem, &vectors, pace),
            (false, false) => run::<S, M, false, false>(simd, problem, &vectors, pace),
        }
    }
}

#[inline(always)]
fn run<S: Simd, M: Arithmetic, const DENSE_A: bool, const DENSE_B: bool>(
    simd: S,
    problem: &Problem,
    vectors: &[Axis<3>],
    pace: &mut Pace<'_>,
) -> Result<(), Paused> {
    let (vector_count, depth) = (positions(vectors), positions(&problem.summed));
    let groups = vector_count.div_ceil(VECTORS as u64);
    let tasks = pace.phase(depth.div_ceil(DEPTH as u64) * groups);
    let mut first_vector = tasks.start % groups * VECTORS as u64;
    let first_term = tasks.start / groups * DEPTH as u64;
    let mut terms = Walker::new(&problem.summed, first_term);
    let mut table = [[0; 2]; DEPTH];
    let (factors, lanes) = (problem.factors, problem.kept.last().copied().unwrap_or(Axis::SINGLE));

    for done in (first_term..depth).step_by(DEPTH) {
        let table = &mut table[..(depth - done).min(DEPTH as u64) as usize];
        for entry in &mut *table {
            let [a, b, _] = terms.advance();
            *entry = [a, b];
        }
        let mut outputs = Walker::new(vectors, first_vector);
        for first in (core::mem::take(&mut first_vector)..vector_count).step_by(VECTORS) {
            // Past the last vector the walker starts again, so the spare ones are in bounds too.
            let mut group = [problem.firsts; VECTORS];
            let mut overlaps = [0; VECTORS];
            unrolled!(index in VECTORS => {
                let overlap = ((outputs.inner_position() + 1) * S::WIDTH).saturating_sub(lanes.size);
                let (offsets, back) = (outputs.advance(), overlap as isize);
                let offset = |which: usize| offsets[which] - back * lanes.strides[which];
                (group[index], overlaps[index]) = (problem.at([offset(A), offset(B), offset(C)]), overlap);
            });
            let mut sums = [simd.splat(M::EMPTY_SUM); VECTORS];
            // SAFETY: each vector is `WIDTH` positions of the problem, dense in `c` and as the
            // constants say in `a` and `b`.
            unsafe {
                for term in &*table {
                    unrolled!(index in VECTORS => {
                        let output = group[index];
                        let a = read::<S, M, DENSE_A>(simd, factors[A], output[A].offset(term[A]));
                        let b = read::<S, M, DENSE_B>(simd, factors[B], output[B].offset(term[B]));
                        sums[index] = M::multiply_add(simd, a, b, sums[index]);
                    });
                }
                unrolled!(index in VECTORS => if first + (index as u64) < vector_count {
                    accumulate_vector::<S, M>(simd, group[index][C], overlaps[index]..S::WIDTH, sums[index]);
                });
            }
            pace.finish_task(table.len() * VECTORS * S::WIDTH)?;
        }
    }
    Ok(())
}

/// `WIDTH` dense factors, or one in every lane.
#[inline(always)]
unsafe fn read<S: Simd, M: Arithmetic, const DENSE: bool>(
    simd: S,
    factor: Factor,
    from: *const u8,
) -> S::Vector {
    // SAFETY: the caller vouches for the elements.
    unsafe {
        match DENSE {
            true => M::read_lanes(simd, factor, from),
            false => simd.splat(M::group(M::read_one(factor, from), 0)),
        }
    }
}
