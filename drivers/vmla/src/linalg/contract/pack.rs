//! Rearranges factors into the words that the blocked kernel multiplies.

use core::mem::MaybeUninit;

use bytemuck::Zeroable;

use super::{A, Arithmetic, B, Problem};
use crate::linalg::simd::{MOST_WIDTH, Simd};
use crate::linalg::walk::{Axis, Walker};

/// The most words in a stretch of terms.
pub const DEPTH: usize = if cfg!(bare) { 32 } else { 256 };
/// Weights often come from main memory, in short runs that the processor does not foresee.
const PREFETCH_TERMS: usize = 24;

/// The words of one row or column, with room for the vectors that are written past their end.
pub type Line = [MaybeUninit<u32>; DEPTH + MOST_WIDTH];

/// Where one term of the sums is.
#[derive(Clone, Copy)]
pub struct Term {
    pub offsets: [isize; 2],
    /// How many terms of the stretch, from this one, follow at even strides.
    pub run: usize,
}

/// Some of the terms: at most [`DEPTH`] words of them.
pub struct Stretch<'t> {
    pub terms: &'t [Term],
    pub problem: &'t Problem,
}

impl<'t> Stretch<'t> {
    /// The next terms of `walker`, as many as `table` has room for.
    #[inline(always)]
    pub fn new(
        problem: &'t Problem,
        walker: &mut Walker<'_, 3>,
        table: &'t mut [MaybeUninit<Term>],
    ) -> Self {
        let (axis, mut rest) = (problem.run(), &mut *table);
        while !rest.is_empty() {
            let run = rest.len().min(axis.size - walker.inner_position());
            let ([a, b, _], terms) =
                (walker.advance_by(run), rest.split_off_mut(..run).unwrap_or_default());
            for (term, step) in terms.iter_mut().zip(0..) {
                let offsets = [a + step * axis.strides[A], b + step * axis.strides[B]];
                term.write(Term { offsets, run: run - step as usize });
            }
        }
        // SAFETY: every term was just written.
        Self { terms: unsafe { table.assume_init_ref() }, problem }
    }
}

/// The unsafe methods read rows or columns at each term, which the caller vouches for.
impl Stretch<'_> {
    #[inline(always)]
    pub fn words<M: Arithmetic>(&self) -> usize {
        self.terms.len().div_ceil(M::GROUP)
    }

    /// Fills a line for each of `starts` with the words of one factor, and a vector of zeros.
    #[inline(always)]
    pub unsafe fn pack_lines<S: Simd, M: Arithmetic>(
        &self,
        simd: S,
        which: usize,
        starts: &[*mut u8],
        lines: &mut [Line],
    ) {
        let (factor, is_dense) =
            (self.problem.factors[which], self.problem.run().strides[which] == M::SIZE);
        let (whole, size) = (S::WIDTH * M::GROUP, size_of::<u32>() / M::GROUP);
        let highest = starts.iter().fold(0, |highest, start| start.addr().max(highest));
        let room = (self.problem.ends[which] - highest) as isize - whole as isize * M::SIZE;
        let (lines, mut term) = (&mut lines[..starts.len()], 0);
        // SAFETY: a vector is read only inside its run, or before the factor's end. What a short run
        // leaves of one is overwritten next. A line has room for a vector after the last term.
        unsafe {
            while let Some(&Term { offsets, run }) = self.terms.get(term) {
                let is_vector = is_dense && (run >= whole || (run > 1 && offsets[which] <= room));
                for (start, line) in starts.iter().zip(&mut *lines) {
                    let (from, to) =
                        (start.offset(offsets[which]), line.as_mut_ptr().byte_add(term * size));
                    if is_vector {
                        to.cast::<S::Vector>().write_unaligned(M::read_groups(simd, factor, from));
                    } else {
                        to.cast::<u32>().write_unaligned(M::read_one(factor, from));
                    }
                }
                term += if is_vector { run.min(whole) } else { 1 };
            }
            for line in lines {
                line.as_mut_ptr()
                    .byte_add(term * size)
                    .cast::<S::Vector>()
                    .write_unaligned(simd.splat(0));
            }
        }
    }

    /// Fills `panel`, word by word, with the vectors that `columns` of `b` need.
    #[inline(always)]
    pub unsafe fn pack_panel<S: Simd, M: Arithmetic>(
        &self,
        simd: S,
        first: *mut u8,
        columns: Axis<3>,
        lines: &mut [Line],
        panel: &mut [MaybeUninit<S::Vector>],
    ) {
        let (vectors, words) = (columns.size.div_ceil(S::WIDTH), self.words::<M>());
        let panel = &mut panel[..vectors * words];
        if columns.strides[B] == M::SIZE {
            // SAFETY: the caller's promise.
            return unsafe { self.pack_dense::<S, M>(simd, first, columns.size, panel) };
        }
        for vector in 0..vectors {
            let mut starts = [first; MOST_WIDTH];
            for (start, column) in starts[..S::WIDTH].iter_mut().zip(vector * S::WIDTH..) {
                *start = first
                    .wrapping_offset(column.min(columns.size - 1) as isize * columns.strides[B]);
            }
            // SAFETY: these are columns of the caller's, and each line ends in a vector of zeros.
            unsafe {
                self.pack_lines::<S, M>(simd, B, &starts[..S::WIDTH], lines);
                for done in (0..words).step_by(S::WIDTH) {
                    let mut square = S::Square::zeroed();
                    for (row, line) in square.as_mut().iter_mut().zip(&lines[..S::WIDTH]) {
                        *row = line.as_ptr().add(done).cast::<S::Vector>().read_unaligned();
                    }
                    for (&turned, word) in simd.transpose(square).as_ref().iter().zip(done..) {
                        if let Some(place) = panel.get_mut(word * vectors + vector) {
                            place.write(turned);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn pack_dense<S: Simd, M: Arithmetic>(
        &self,
        simd: S,
        first: *mut u8,
        columns: usize,
        panel: &mut [MaybeUninit<S::Vector>],
    ) {
        let (size, factor) = (M::SIZE as usize, self.problem.factors[B]);
        let (vectors, end) = (columns.div_ceil(S::WIDTH), self.problem.ends[B]);
        for word in 0..self.words::<M>() {
            let term = word * M::GROUP;
            let offset = |ahead: usize| self.terms.get(term + ahead).map(|it| it.offsets[B]);
            let offsets = [offset(0), offset(1).filter(|_| M::GROUP > 1)];
            let ahead = offset(PREFETCH_TERMS).unwrap_or(0);
            for (vector, place) in panel[word * vectors..][..vectors].iter_mut().enumerate() {
                let column = vector * S::WIDTH;
                let start = first.wrapping_add(column * size);
                simd.prefetch(start.wrapping_offset(ahead));
                let mut halves = [simd.splat(0); 2];
                unrolled!(half in 2 => if let Some(offset) = offsets[half] {
                    let from = start.wrapping_offset(offset);
                    // SAFETY: a vector is read only before the factor's end. Nearer than that, there
                    // are fewer columns left than it holds, and only those are read.
                    halves[half] = unsafe {
                        if from.addr() + S::WIDTH * size <= end {
                            M::read_lanes(simd, factor, from)
                        } else {
                            let padded = padded(from, (columns - column) * size);
                            M::read_lanes(simd, factor, padded.as_ptr().cast())
                        }
                    };
                });
                place.write(M::group_vectors(simd, halves[0], halves[1]));
            }
        }
    }
}

/// `length` bytes, which the caller vouches for and which fit a vector, and then zeros.
#[cold]
unsafe fn padded(from: *const u8, length: usize) -> [u32; MOST_WIDTH] {
    let mut words = [0; MOST_WIDTH];
    // SAFETY: the caller's promise.
    unsafe { from.copy_to_nonoverlapping(words.as_mut_ptr().cast(), length) };
    words
}
