//! Each lane of a vector is an output of its own, as the channels of a depthwise convolution are.
//!
//! The last kept axis fills at least one vector. A short last vector overlaps the one before it.

use core::ops::Range;

use super::{A, Arithmetic, B, C, Factor, Method, Problem, accumulate_vector};
use crate::linalg::simd::Simd;
use crate::linalg::walk::{Axes, Axis, Walker, positions};
use crate::linalg::{Pace, Paused, array_of};

/// Vectors that are summed side by side, to hide the latency of each sum.
const VECTORS: usize = 4;
/// The most terms in one task.
const DEPTH: usize = 32;

pub struct Lanewise;

/// The outputs whose vectors have the same lanes wanted.
struct Part {
    /// Of the first vector.
    offsets: [isize; 3],
    /// The vectors, with the other kept axes innermost: a depthwise filter is still along those.
    vectors: Axes<3>,
    /// The lanes of each vector that are outputs.
    lanes: Range<usize>,
}

impl Method for Lanewise {
    #[inline(always)]
    fn run<S: Simd, M: Arithmetic>(
        simd: S,
        problem: &Problem,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        let (&lanes, others) = problem.kept.split_last().unwrap_or((&Axis::SINGLE, &[]));
        let (whole, rest) = (lanes.size / S::WIDTH, lanes.size % S::WIDTH);
        // With one lane, dense and still are the same.
        let is_dense = |which: usize| S::WIDTH == 1 || lanes.strides[which] != 0;
        let parts = [(0, whole, 0), (lanes.size - S::WIDTH, 1, S::WIDTH - rest)];
        for &(first, size, overlap) in &parts[..1 + usize::from(rest != 0)] {
            let mut vectors = Axes::from_iter(others.iter().copied());
            let along_lanes = Axis { size, ..lanes.in_steps_of(S::WIDTH) };
            let is_innermost = others.last().is_none_or(|it| it.size < VECTORS && it.size < size);
            vectors.insert(if is_innermost { others.len() } else { 0 }, along_lanes).ok();
            let offsets = array_of(|it| lanes.strides[it] * first as isize);
            let part = &Part { offsets, vectors, lanes: overlap..S::WIDTH };
            match (is_dense(A), is_dense(B)) {
                (true, true) => run::<S, M, true, true>(simd, problem, part, pace),
                (true, false) => run::<S, M, true, false>(simd, problem, part, pace),
                (false, true) => run::<S, M, false, true>(simd, problem, part, pace),
                (false, false) => run::<S, M, false, false>(simd, problem, part, pace),
            }?;
        }
        Ok(())
    }
}

/// The same loops for any strides, with one lane of each vector in use.
pub struct Singly;

impl Method for Singly {
    #[inline(always)]
    fn run<S: Simd, M: Arithmetic>(
        simd: S,
        problem: &Problem,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        let part = Part { offsets: [0; 3], vectors: problem.kept.clone(), lanes: 0..1 };
        run::<S, M, false, false>(simd, problem, &part, pace)
    }
}

#[inline(always)]
fn run<S: Simd, M: Arithmetic, const DENSE_A: bool, const DENSE_B: bool>(
    simd: S,
    problem: &Problem,
    part: &Part,
    pace: &mut Pace<'_>,
) -> Result<(), Paused> {
    let (vector_count, depth) = (positions(&part.vectors), positions(&problem.summed));
    let groups = vector_count.div_ceil(VECTORS as u64);
    let tasks = pace.phase(depth.div_ceil(DEPTH as u64) * groups);
    let mut first_vector = tasks.start % groups * VECTORS as u64;
    let first_term = tasks.start / groups * DEPTH as u64;
    let mut terms = Walker::new(&problem.summed, first_term);
    let mut table = [[0; 2]; DEPTH];
    let (factors, firsts) = (problem.factors, problem.at(part.offsets));

    for done in (first_term..depth).step_by(DEPTH) {
        let table = &mut table[..(depth - done).min(DEPTH as u64) as usize];
        terms.take(
            table.len(),
            #[inline(always)]
            |term, [a, b, _]| table[term] = [a, b],
        );
        let mut outputs = Walker::new(&part.vectors, first_vector);
        for first in (core::mem::take(&mut first_vector)..vector_count).step_by(VECTORS) {
            // Past the last vector the walker starts again, so the spare ones are in bounds too.
            let mut group = [firsts; VECTORS];
            outputs.take(VECTORS, #[inline(always)] |index, offsets| {
                unrolled!(which in 3 => group[index][which] = firsts[which].wrapping_offset(offsets[which]));
            });
            let mut sums = [simd.splat(M::EMPTY_SUM); VECTORS];
            // SAFETY: the part's lanes are positions of the problem, dense in `c`. So are all
            // `WIDTH` lanes of a factor that the constants call dense.
            unsafe {
                let a = |index: usize, term: &[isize; 2]| group[index][A].offset(term[A]);
                let b = |index: usize, term: &[isize; 2]| group[index][B].offset(term[B]);
                if DENSE_A && DENSE_B && group.iter().all(|it| it[B] == group[0][B]) {
                    for term in &*table {
                        let b = M::read_lanes(simd, factors[B], b(0, term));
                        unrolled!(index in VECTORS => {
                            let a = M::read_lanes(simd, factors[A], a(index, term));
                            sums[index] = M::multiply_add(simd, a, b, sums[index]);
                        });
                    }
                } else {
                    for term in &*table {
                        unrolled!(index in VECTORS => {
                            let a = read::<S, M, DENSE_A>(simd, factors[A], a(index, term));
                            let b = read::<S, M, DENSE_B>(simd, factors[B], b(index, term));
                            sums[index] = M::multiply_add(simd, a, b, sums[index]);
                        });
                    }
                }
                unrolled!(index in VECTORS => if first + (index as u64) < vector_count {
                    accumulate_vector::<S, M>(simd, group[index][C], part.lanes.clone(), sums[index]);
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
