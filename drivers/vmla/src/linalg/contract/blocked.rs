//! Matrix products in tiles that stay in registers.
//!
//! The last kept axis gives the columns. Those along which `b` is still give the rows, however many
//! there are, so a convolution is a product whose rows and terms are found through tables of
//! offsets. A panel of `b` is packed once, and then meets every row.

use core::mem::MaybeUninit;

use super::{A, Arithmetic, B, C, Factor, Method, Problem, SUM_SIZE};
use super::{accumulate, accumulate_vector, read};
use crate::linalg::simd::{Simd, WIDTH};
use crate::linalg::walk::{Axes, Axis, Walker, positions};
use crate::linalg::{Pace, Paused};

/// With two vectors of columns, twelve sums: what sixteen vector registers have room for.
const ROWS: usize = 6;
const VECTORS: usize = 2;
const COLUMNS: usize = VECTORS * WIDTH;
/// The depth of a panel, in words. Panels and tables are on the stack: about 34 KiB on hosts, where
/// they fit the first cache, and 1 KiB on firmware.
const DEPTH: usize = if cfg!(target_os = "none") { 8 } else { 256 };

pub struct Blocked;

/// Where one term of the sums is.
#[derive(Clone, Copy)]
struct Term {
    offsets: [isize; 2],
    /// How many terms, from this one, follow at even strides.
    run: usize,
}

/// A stretch of the terms, and how to read factors along it.
struct Stretch<'t> {
    terms: &'t [Term],
    factors: [Factor; 2],
    is_dense: [bool; 2],
}

type Panel<S> = [MaybeUninit<[<S as Simd>::Vector; VECTORS]>; DEPTH];

impl Method for Blocked {
    #[inline(always)]
    fn run<S: Simd, M: Arithmetic>(
        simd: S,
        problem: &Problem,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        let (&columns, others) = problem.kept.split_last().unwrap_or((&Axis::SINGLE, &[]));
        let rows: Axes<3> = others.iter().copied().filter(|it| it.strides[B] == 0).collect();
        let batches = others.iter().copied().filter(|it| it.strides[B] != 0);
        let panels: Axes<3> = batches.chain([columns.in_steps_of(COLUMNS)]).collect();

        let (row_count, panel_count) = (positions(&rows), positions(&panels));
        let (depth, stretch_length) = (positions(&problem.summed), DEPTH * M::GROUP);
        let tiles = row_count.div_ceil(ROWS as u64);
        let tasks = pace.phase(depth.div_ceil(stretch_length as u64) * panel_count * tiles);
        let mut first_row = tasks.start % tiles * ROWS as u64;
        let mut first_panel = tasks.start / tiles % panel_count;
        let first_term = tasks.start / tiles / panel_count * stretch_length as u64;

        let mut table = heapless::Vec::<Term, { 2 * DEPTH }>::new();
        let mut panel: Panel<S> = [MaybeUninit::uninit(); DEPTH];
        let (run, mut terms) = (problem.run(), Walker::new(&problem.summed, first_term));
        for done in (first_term..depth).step_by(stretch_length) {
            table.clear();
            for left in (1..=(depth - done).min(stretch_length as u64) as usize).rev() {
                let run = left.min(run.size - terms.inner_position());
                let [a, b, _] = terms.advance();
                table.extend([Term { offsets: [a, b], run }]);
            }
            let is_dense = [A, B].map(|which| run.strides[which] == M::SIZE);
            let stretch = Stretch { terms: &table, factors: problem.factors, is_dense };

            let mut panel_walker = Walker::new(&panels, first_panel);
            for _ in core::mem::take(&mut first_panel)..panel_count {
                let size = COLUMNS.min(columns.size - panel_walker.inner_position() * COLUMNS);
                let (columns, corner) =
                    (Axis { size, ..columns }, problem.at(panel_walker.advance()));
                // SAFETY: these columns and terms are positions of the problem.
                unsafe { stretch.pack_panel::<S, M>(simd, corner[B], columns, &mut panel) };

                let mut row_walker = Walker::new(&rows, first_row);
                for first in (core::mem::take(&mut first_row)..row_count).step_by(ROWS) {
                    // Past the last row the walker starts again, so the spare ones are in bounds.
                    let count = (row_count - first).min(ROWS as u64) as usize;
                    let mut tile =
                        Tile { a: [corner[A]; ROWS], c: [corner[C]; ROWS], count, columns };
                    for row in 0..ROWS {
                        let [a, _, c] = row_walker.advance();
                        tile.a[row] = corner[A].wrapping_offset(a);
                        tile.c[row] = corner[C].wrapping_offset(c);
                    }
                    // SAFETY: the tile's rows are positions of the problem, and the panel was packed
                    // for this stretch and these columns.
                    unsafe {
                        match size > WIDTH {
                            true => tile.multiply::<S, M, 2>(simd, &stretch, &panel),
                            false => tile.multiply::<S, M, 1>(simd, &stretch, &panel),
                        }
                    }
                    pace.finish_task(table.len() * ROWS * size)?;
                }
            }
        }
        Ok(())
    }
}

impl Stretch<'_> {
    #[inline(always)]
    fn words<M: Arithmetic>(&self) -> usize {
        self.terms.len().div_ceil(M::GROUP)
    }

    /// Whether a whole vector of words of one factor, from `word` on, is dense in memory.
    #[inline(always)]
    fn has_dense_vector<M: Arithmetic>(&self, which: usize, word: usize) -> bool {
        self.is_dense[which] && self.terms[word * M::GROUP].run >= WIDTH * M::GROUP
    }

    /// One word of the row or column that starts at `start`. A missing last term is zero.
    #[inline(always)]
    unsafe fn word<M: Arithmetic>(&self, which: usize, start: *const u8, word: usize) -> u32 {
        let factor = |term: Option<&Term>| {
            // SAFETY: the caller vouches for the row or column at each term.
            term.map_or(0, |it| unsafe {
                M::read_one(self.factors[which], start.offset(it.offsets[which]))
            })
        };
        let first = word * M::GROUP;
        M::group(factor(self.terms.get(first)), factor(self.terms.get(first + 1)))
    }

    /// Fills the vectors that `columns` need, for each word of the stretch.
    #[inline(always)]
    unsafe fn pack_panel<S: Simd, M: Arithmetic>(
        &self,
        simd: S,
        first: *const u8,
        columns: Axis<3>,
        panel: &mut Panel<S>,
    ) {
        let (stride, factor) = (columns.strides[B], self.factors[B]);
        for vector in 0..columns.size.div_ceil(WIDTH) {
            let count = WIDTH.min(columns.size - vector * WIDTH);
            let column =
                |index: usize| first.wrapping_offset((vector * WIDTH + index) as isize * stride);
            let mut word = 0;
            while word < self.words::<M>() {
                let terms = &self.terms[word * M::GROUP..];
                let mut put = |value| {
                    // SAFETY: `vector` is below `VECTORS`, as there are at most `COLUMNS` columns.
                    unsafe {
                        panel[word].as_mut_ptr().cast::<S::Vector>().add(vector).write(value)
                    };
                    word += 1;
                };
                // SAFETY: only the first `count` columns are read, at terms of the stretch.
                unsafe {
                    if count == WIDTH && stride == M::SIZE {
                        let mut halves = [simd.splat(0); 2];
                        for (half, term) in halves.iter_mut().zip(terms).take(M::GROUP) {
                            *half = M::read_lanes(simd, factor, column(0).offset(term.offsets[B]));
                        }
                        put(M::group_vectors(simd, halves[0], halves[1]));
                    } else if self.is_dense[B] && terms[0].run >= WIDTH * M::GROUP {
                        let mut block = [simd.splat(0); WIDTH];
                        for (index, words) in block.iter_mut().enumerate() {
                            let from = column(index.min(count - 1)).offset(terms[0].offsets[B]);
                            *words = M::read_groups(simd, factor, from);
                        }
                        for words in simd.transpose(block) {
                            put(words);
                        }
                    } else {
                        let (mut lanes, at) =
                            ([0u32; WIDTH], (self.terms.len() - terms.len()) / M::GROUP);
                        for (index, lane) in lanes.iter_mut().enumerate().take(count) {
                            *lane = self.word::<M>(B, column(index), at);
                        }
                        put(bytemuck::cast(lanes));
                    }
                }
            }
        }
    }

    /// Turns the rows that start at `rows` into words.
    #[inline(always)]
    unsafe fn pack_rows<S: Simd, M: Arithmetic>(
        &self,
        simd: S,
        rows: &[*mut u8; ROWS],
        packed: &mut [[MaybeUninit<u32>; DEPTH]; ROWS],
    ) {
        let mut word = 0;
        while word < self.words::<M>() {
            let is_vector = self.has_dense_vector::<M>(A, word);
            let offset = self.terms[word * M::GROUP].offsets[A];
            for (&row, packed) in rows.iter().zip(&mut *packed) {
                // SAFETY: the caller vouches for each row at each term. A run ends with the
                // stretch at the latest, so a vector of its words fits in `packed`.
                unsafe {
                    let to = packed.as_mut_ptr().add(word);
                    if is_vector {
                        let words = M::read_groups(simd, self.factors[A], row.offset(offset));
                        to.cast::<S::Vector>().write_unaligned(words);
                    } else {
                        to.cast::<u32>().write(self.word::<M>(A, row, word));
                    }
                }
            }
            word += if is_vector { WIDTH } else { 1 };
        }
    }
}

/// Some rows of `a`, and where their products with a panel go.
struct Tile {
    a: [*mut u8; ROWS],
    c: [*mut u8; ROWS],
    /// How many of the rows are wanted.
    count: usize,
    columns: Axis<3>,
}

impl Tile {
    /// Uses the first `N` vectors of the panel.
    #[inline(always)]
    unsafe fn multiply<S: Simd, M: Arithmetic, const N: usize>(
        &self,
        simd: S,
        stretch: &Stretch<'_>,
        panel: &Panel<S>,
    ) {
        let mut sums = [[simd.splat(M::EMPTY_SUM); N]; ROWS];
        let mut packed = [[MaybeUninit::uninit(); DEPTH]; ROWS];
        // SAFETY: the caller vouches for the rows and the panel; `pack_rows` fills what is read.
        unsafe {
            // A float is a word already, and is read where it lies.
            if M::GROUP > 1 {
                stretch.pack_rows::<S, M>(simd, &self.a, &mut packed);
            }
            for (word, columns) in panel[..stretch.words::<M>()].iter().enumerate() {
                let b = columns.as_ptr().cast::<[S::Vector; N]>().read();
                for row in 0..ROWS {
                    let a = simd.splat(match M::GROUP {
                        1 => read(self.a[row].offset(stretch.terms[word].offsets[A])),
                        _ => packed[row][word].assume_init(),
                    });
                    for vector in 0..N {
                        sums[row][vector] = M::multiply_add(simd, a, b[vector], sums[row][vector]);
                    }
                }
            }
            self.write::<S, M, N>(simd, sums);
        }
    }

    #[inline(always)]
    unsafe fn write<S: Simd, M: Arithmetic, const N: usize>(
        &self,
        simd: S,
        sums: [[S::Vector; N]; ROWS],
    ) {
        let Axis { size, strides: [.., stride] } = self.columns;
        // SAFETY: the caller vouches for `size` elements of `c` in each row.
        unsafe {
            if stride == SUM_SIZE && size == N * WIDTH {
                for (row, sums) in sums.into_iter().enumerate() {
                    for (vector, sum) in sums.into_iter().enumerate() {
                        if row < self.count {
                            let to = self.c[row].add(vector * size_of::<S::Vector>());
                            accumulate_vector::<S, M>(simd, to, sum);
                        }
                    }
                }
                return;
            }
            // Indexing a copy lets the sums themselves stay in registers.
            let spilled = core::hint::black_box(sums);
            for (sums, row) in spilled.iter().zip(self.c).take(self.count) {
                let lanes: &[u32] = bytemuck::cast_slice(sums);
                for (&sum, column) in lanes[..size].iter().zip(0..) {
                    accumulate::<M>(row.offset(column * stride), sum);
                }
            }
        }
    }
}
