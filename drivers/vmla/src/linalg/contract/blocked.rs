//! Matrix products in tiles that stay in registers.
//!
//! The last kept axis gives the columns. Those along which `b` is still give the rows, however many
//! there are, so a convolution is a product whose rows and terms are found through tables of
//! offsets. A panel of `b` is packed once, and then meets every row.

use core::mem::MaybeUninit;

use super::pack::{DEPTH, Line, Stretch, Term};
use super::{A, Arithmetic, B, C, Method, Problem, SUM_SIZE};
use super::{accumulate, accumulate_vector, read};
use crate::linalg::simd::{MOST_WIDTH, Simd};
use crate::linalg::walk::{Axes, Axis, Walker, positions};
use crate::linalg::{Pace, Paused};

/// With [`Simd::TILE_VECTORS`], as many sums as there are registers to spare.
const ROWS: usize = if cfg!(bare) { 2 } else { 6 };
const LINES: usize = if ROWS > MOST_WIDTH { ROWS } else { MOST_WIDTH };
/// The panel, its lines and its table are on the stack: about 60 KiB on hosts, and 1.6 KiB on
/// firmware. The panel alone fits a host's first cache.
const PANEL_BYTES: usize = if cfg!(bare) { 512 } else { 32 << 10 };

#[cfg_attr(not(bare), repr(align(64)))]
struct Aligned<T>(T);

pub struct Blocked;

impl Method for Blocked {
    #[inline(always)]
    fn run<S: Simd, M: Arithmetic>(
        simd: S,
        problem: &Problem,
        pace: &mut Pace<'_>,
    ) -> Result<(), Paused> {
        let (&columns, others) = problem.kept.split_last().unwrap_or((&Axis::SINGLE, &[]));
        let width = S::TILE_VECTORS * S::WIDTH;
        let rows: Axes<3> = others.iter().copied().filter(|it| it.strides[B] == 0).collect();
        let batches = others.iter().copied().filter(|it| it.strides[B] != 0);
        let panels: Axes<3> = batches.chain([columns.in_steps_of(width)]).collect();

        let (row_count, panel_count) = (positions(&rows), positions(&panels));
        let depth = positions(&problem.summed);
        let stretch_length = stretch_length::<S, M>(columns.size.min(width));
        let tiles = row_count.div_ceil(ROWS as u64);
        let tasks = pace.phase(depth.div_ceil(stretch_length as u64) * panel_count * tiles);
        let mut first_row = tasks.start % tiles * ROWS as u64;
        let mut first_panel = tasks.start / tiles % panel_count;
        let first_term = tasks.start / tiles / panel_count * stretch_length as u64;

        // A whole panel that is a narrow band of a matrix, whose rows the processor does not foresee.
        let streams = !cfg!(bare)
            && columns.strides[B] == M::SIZE
            && columns.size == width
            && problem.run().strides[B] > width as isize * M::SIZE;

        let mut table = [MaybeUninit::uninit(); 2 * DEPTH];
        let mut room = Aligned([MaybeUninit::<u32>::uninit(); PANEL_BYTES / 4]);
        // SAFETY: both types are uninitialised memory.
        let (_, panel, _) = unsafe { room.0.align_to_mut::<MaybeUninit<S::Vector>>() };
        let lines: &mut [Line] = &mut Aligned([[MaybeUninit::uninit(); _]; LINES]).0;
        let mut terms = Walker::new(&problem.summed, first_term);
        for done in (first_term..depth).step_by(stretch_length) {
            let table = &mut table[..(depth - done).min(stretch_length as u64) as usize];
            let stretch = Stretch::new(problem, &mut terms, table);

            // After the last stretch, the next workgroup is likely to want the next columns.
            let ahead = match depth - done <= stretch_length as u64 {
                true => width as isize * M::SIZE - stretch.terms[0].offsets[B],
                false => problem.run().strides[B].wrapping_mul(stretch_length as isize),
            };

            let mut panel_walker = Walker::new(&panels, first_panel);
            for _ in core::mem::take(&mut first_panel)..panel_count {
                let size = width.min(columns.size - panel_walker.inner_position() * width);
                let (columns, corner) =
                    (Axis { size, ..columns }, problem.at(panel_walker.advance()));
                // SAFETY: these columns and terms are positions of the problem.
                unsafe { stretch.pack_panel::<S, M>(simd, corner[B], columns, lines, panel) };

                let share = stretch.terms.len().div_ceil(tiles.min(DEPTH as u64) as usize);
                let mut to_prefetch =
                    stretch.terms[..if streams { stretch.terms.len() } else { 0 }].chunks(share);

                let mut row_walker = Walker::new(&rows, first_row);
                for first in (core::mem::take(&mut first_row)..row_count).step_by(ROWS) {
                    // Past the last row the walker starts again, so the spare ones are in bounds.
                    let count = (row_count - first).min(ROWS as u64) as usize;
                    let mut tile =
                        Tile { a: [corner[A]; ROWS], c: [corner[C]; ROWS], count, columns };
                    row_walker.take(
                        ROWS,
                        #[inline(always)]
                        |row, [a, _, c]| {
                            tile.a[row] = corner[A].wrapping_offset(a);
                            tile.c[row] = corner[C].wrapping_offset(c);
                        },
                    );
                    if let Some(terms) = to_prefetch.next() {
                        prefetch::<S, M>(simd, corner[B].wrapping_offset(ahead), terms);
                    }
                    // SAFETY: the tile's rows are positions of the problem, and the panel was packed
                    // for this stretch and these columns.
                    unsafe {
                        // A float is a word already, and is read where it lies.
                        if M::GROUP > 1 {
                            stretch.pack_lines::<S, M>(simd, A, &tile.a, lines);
                        }
                        match size.div_ceil(S::WIDTH) {
                            1 => tile.multiply::<S, M, 1>(simd, &stretch, lines, panel),
                            3 if S::TILE_VECTORS > 2 => {
                                tile.multiply::<S, M, 3>(simd, &stretch, lines, panel)
                            }
                            4 if S::TILE_VECTORS > 2 => {
                                tile.multiply::<S, M, 4>(simd, &stretch, lines, panel)
                            }
                            _ => tile.multiply::<S, M, 2>(simd, &stretch, lines, panel),
                        }
                    }
                    pace.finish_task(stretch.terms.len() * ROWS * size)?;
                }
            }
        }
        Ok(())
    }
}

/// Asks for the panel's columns at each of `terms`, while a tile keeps the arithmetic busy.
#[inline(always)]
fn prefetch<S: Simd, M: Arithmetic>(simd: S, first: *const u8, terms: &[Term]) {
    const CACHE_LINE: usize = 64;
    for term in terms {
        for byte in (0..S::TILE_VECTORS * S::WIDTH * M::SIZE as usize).step_by(CACHE_LINE) {
            simd.prefetch_later(first.wrapping_offset(term.offsets[B]).wrapping_add(byte));
        }
    }
}

/// The most terms that fit a panel of `columns`, in whole vectors of words.
#[inline(always)]
fn stretch_length<S: Simd, M: Arithmetic>(columns: usize) -> usize {
    let words = PANEL_BYTES / size_of::<u32>() / columns.next_multiple_of(S::WIDTH);
    words.min(DEPTH) / S::WIDTH * S::WIDTH * M::GROUP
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
    /// The panel is `N` vectors wide, and `lines` hold the rows unless they are floats.
    #[inline(always)]
    unsafe fn multiply<S: Simd, M: Arithmetic, const N: usize>(
        &self,
        simd: S,
        stretch: &Stretch<'_>,
        lines: &[Line],
        panel: &[MaybeUninit<S::Vector>],
    ) {
        let mut sums = [[simd.splat(M::EMPTY_SUM); N]; ROWS];
        let (panel, lines) = (panel.as_ptr().cast::<[S::Vector; N]>(), &lines[..ROWS]);
        // SAFETY: the caller vouches for the rows, their lines and the panel, at each word.
        unsafe {
            for word in 0..stretch.words::<M>() {
                let b = panel.add(word).read();
                unrolled!(row in ROWS => {
                    let a = simd.splat(match M::GROUP {
                        1 => read(self.a[row].offset(stretch.terms.get_unchecked(word).offsets[A])),
                        _ => lines[row].get_unchecked(word).assume_init(),
                    });
                    unrolled!(vector in N => {
                        sums[row][vector] = M::multiply_add(simd, a, b[vector], sums[row][vector]);
                    });
                });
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
            if stride == SUM_SIZE {
                let last = size - (N - 1) * S::WIDTH;
                unrolled!(row in ROWS => if row < self.count {
                    unrolled!(vector in N => {
                        let lanes = 0..if vector + 1 < N || S::WIDTH == 1 { S::WIDTH } else { last };
                        let to = self.c[row].add(vector * size_of::<S::Vector>());
                        accumulate_vector::<S, M>(simd, to, lanes, sums[row][vector]);
                    });
                });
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
