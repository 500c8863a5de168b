//! The innermost loops of matrix products, convolutions and depthwise convolutions.

use super::channels::method;
use super::finish::{Corner, Output, Place, Sums};
use super::geometry::TILE_ROWS;
use super::memory::read;
use super::words::{Encoding, Floats, Pairs, Quads, Words, vector_of};
use crate::kernels::simd::{InstructionSet, Job, Simd};
use crate::layer::Factor;

/// The rows of a tile for what is left at the end of a block, two vectors wide and four.
const HALF_ROWS: usize = TILE_ROWS.div_ceil(2);
const FEW_ROWS: usize = 2;

/// Some rows and a panel of columns, at a block of terms.
#[derive(Clone, Copy)]
pub struct Block<'b> {
    pub output: &'b Output,
    pub rows: usize,
    pub columns: usize,
    pub left: Place,
    /// The offset of each term in a row.
    pub terms: *const i32,
    pub words: usize,
    /// The vectors of the first word, and the bytes from one word's to the next's.
    pub right: *const u8,
    pub right_stride: isize,
    /// So many columns lie together, and the next are so many bytes on.
    pub sliver_columns: usize,
    pub sliver_bytes: usize,
    /// The tiles share out the fetching of the weights that follow these, at so many bytes a word.
    pub fetch_step: usize,
    pub start: u32,
    /// Whether other terms came before, and whether these are the last.
    pub resumes: bool,
    pub finishes: bool,
}

impl<'b> Block<'b> {
    /// So far without terms.
    #[inline(always)]
    pub fn new(output: &'b Output, left: Place, rows: usize, columns: usize, start: u32) -> Self {
        let (terms, right) = (core::ptr::null(), core::ptr::null());
        Self {
            output,
            rows,
            columns,
            left,
            terms,
            words: 0,
            right,
            right_stride: 0,
            sliver_columns: 0,
            sliver_bytes: 0,
            fetch_step: 0,
            start,
            resumes: false,
            finishes: true,
        }
    }
}

/// How the left factor gets into the lanes.
#[derive(Clone, Copy)]
pub enum Left {
    /// Each float, from where it lies, into all lanes.
    Floats,
    /// Each word of a packed row into all lanes.
    Packed(Encoding),
    /// The same for quads that might saturate.
    Split,
    /// A vector of plain elements.
    Dense(Encoding),
    Strided(Encoding, Strided),
}

/// An element for each lane, in any layout and with any zero point.
#[derive(Clone, Copy)]
pub struct Strided {
    pub factor: Factor,
    pub stride: isize,
    /// Whether there are elements for all lanes, past the last column too.
    pub fits: bool,
}

/// Multiplies the block, all of whose elements the caller vouches for.
#[inline]
pub unsafe fn run(instructions: InstructionSet, left: Left, block: &Block<'_>) {
    // SAFETY: the caller's promise.
    unsafe {
        match left {
            Left::Floats => cover(instructions, InPlace, block),
            Left::Packed(Encoding::Quads) if cfg!(any(avx, neon)) => {
                cover(instructions, Packed(Quads), block)
            }
            Left::Split if cfg!(avx) => cover(instructions, Split, block),
            Left::Packed(_) | Left::Split => cover(instructions, Packed(Pairs), block),
            Left::Dense(Encoding::Floats) => cover(instructions, Dense(Floats), block),
            Left::Dense(_) => cover(instructions, Dense(Pairs), block),
            Left::Strided(Encoding::Floats, lanes) => cover(instructions, (lanes, Floats), block),
            Left::Strided(_, lanes) => cover(instructions, (lanes, Pairs), block),
        }
    }
}

/// Covers the block with the largest tiles that fit.
#[inline]
unsafe fn cover<L: Reader>(instructions: InstructionSet, reader: L, block: &Block<'_>) {
    let (traits, mut column, mut right) = (instructions.traits(), 0, block.right);
    let mut sliver_end = block.sliver_columns;
    while column < block.columns {
        let vectors = match block.columns.min(sliver_end) - column {
            left if left >= 4 * traits.width && L::MOST_VECTORS >= 4 => 4,
            left if left >= 2 * traits.width && L::MOST_VECTORS >= 2 => 2,
            _ => 1,
        };
        // Tiles as wide as a sliver go on through all that are whole.
        let (width, mut slivers) = (vectors * traits.width, 1);
        while width == block.sliver_columns && column + (slivers + 1) * width <= block.columns {
            slivers += 1;
        }
        let tall = match (vectors, block.rows % TILE_ROWS) {
            (4, _) if traits.tile_vectors < 4 => 0,
            (2, _) if traits.tile_vectors < 4 && L::PAIRS_TWICE => 0,
            (4, rest @ ..=4) | (2, rest @ ..=HALF_ROWS) => block.rows - rest,
            _ => block.rows,
        };
        let lanes = traits.width.min(block.columns - column);
        let tiles = |row, end| {
            (reader, block, Region { corner: Corner { row, column, lanes }, end, right, slivers })
        };
        if tall != 0 {
            match vectors {
                4 => instructions.run(Tiles::<L, TILE_ROWS, 4>(tiles(0, tall))),
                2 => instructions.run(Tiles::<L, TILE_ROWS, 2>(tiles(0, tall))),
                _ => instructions.run(Tiles::<L, TILE_ROWS, 1>(tiles(0, tall))),
            }
        }
        if tall != block.rows {
            match vectors {
                4 if tall + 1 == block.rows => {
                    instructions.run(Tiles::<L, 1, 4>(tiles(tall, block.rows)))
                }
                4 => instructions.run(Tiles::<L, FEW_ROWS, 4>(tiles(tall, block.rows))),
                _ => instructions.run(Tiles::<L, HALF_ROWS, 2>(tiles(tall, block.rows))),
            }
        }
        (column, right) = (column + slivers * width, right.wrapping_add(4 * width));
        if column >= sliver_end {
            let step = slivers * block.sliver_bytes;
            right = right.wrapping_sub(4 * block.sliver_columns).wrapping_add(step);
            sliver_end = column + block.sliver_columns;
        }
    }
}

/// Down from a corner to a row, and the same in each of the slivers that follow.
#[derive(Clone, Copy)]
struct Region {
    corner: Corner,
    end: usize,
    /// The vectors of the corner's first word.
    right: *const u8,
    slivers: usize,
}

/// Tiles of `R` rows and `V` vectors.
struct Tiles<'t, L, const R: usize, const V: usize>((L, &'t Block<'t>, Region));

impl<L: Reader, const R: usize, const V: usize> Job for Tiles<'_, L, R, V> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let is_ever_used = const {
            V <= L::MOST_VECTORS
                && (V <= S::TILE_VECTORS || R <= FEW_ROWS)
                && (L::Words::GROUP < 4 || S::QUADS_ARE_SIGNED.is_some())
                && !(L::PAIRS_TWICE && V == 2 && S::TILE_VECTORS < 4 && R == TILE_ROWS)
                && (!L::SPLITS || S::QUADS_SATURATE)
        };
        if !is_ever_used {
            return;
        }
        let (reader, block, Region { mut corner, end, right, slivers }) = self.0;
        let (mut block, output) = (Block { right, ..*block }, *block.output);
        for _ in 0..slivers {
            // SAFETY: the caller of `run` vouches for the block, and its tables fill up its last tile.
            unsafe {
                let output = output.for_columns::<S, L::Words, V>(corner.column);
                down_quickly::<S, L, R, V>(
                    simd,
                    reader,
                    &Block { output: &output, ..block },
                    corner,
                    end,
                );
            }
            corner.column += V * S::WIDTH;
            block.right = block.right.wrapping_add(block.sliver_bytes);
        }
    }
}

/// As [`down`], with a copy of its loop for each usual way to finish.
#[inline(always)]
unsafe fn down_quickly<S: Simd, L: Reader, const R: usize, const V: usize>(
    simd: S,
    reader: L,
    block: &Block<'_>,
    corner: Corner,
    end: usize,
) {
    let is_whole = corner.lanes == S::WIDTH && !block.resumes && block.finishes;
    // SAFETY: the caller's promise.
    unsafe {
        if const { L::MOST_VECTORS > 1 } && is_whole {
            let whole = Block { resumes: false, finishes: true, ..*block };
            let corner = Corner { lanes: S::WIDTH, ..corner };
            unrolled!(index in 2 => if (index == 0 || L::Words::GROUP > 1)
                && let Some(output) = block.output.if_usual::<L::Words>([method::UNSIGNED, method::SIGNED][index])
            {
                return down::<S, L, R, V>(simd, reader, &Block { output: &output, ..whole }, corner, end);
            });
        }
        down::<S, L, R, V>(simd, reader, block, corner, end);
    }
}

/// The tiles from `corner` to the row `end`.
#[inline(always)]
unsafe fn down<S: Simd, L: Reader, const R: usize, const V: usize>(
    simd: S,
    reader: L,
    block: &Block<'_>,
    mut corner: Corner,
    end: usize,
) {
    // SAFETY: the caller's promise.
    unsafe {
        while corner.row < end {
            let sums = match block.resumes {
                true => corner.load::<S, R, V>(simd, block.output.sums),
                false => {
                    [block.output.start::<S, L::Words, V>(simd, corner.column, block.start); R]
                }
            };
            let sums = multiply::<S, L, R, V>(simd, reader, block, corner, sums);
            match block.finishes {
                true => block.output.finish::<S, L::Words, R, V>(simd, corner, sums),
                false => corner.store(simd, block.output.sums, sums),
            }
            corner.row += R;
        }
    }
}

#[inline(always)]
unsafe fn multiply<S: Simd, L: Reader, const R: usize, const V: usize>(
    simd: S,
    reader: L,
    block: &Block<'_>,
    corner: Corner,
    mut sums: Sums<S, R, V>,
) -> Sums<S, R, V> {
    let (mut rows, mut right) = ([core::ptr::null(); R], block.right);
    // SAFETY: the caller vouches for the rows and the panel, at each word.
    unsafe {
        unrolled!(row in R => rows[row] = block.left.row(corner.row + row).wrapping_offset(corner.column as isize * reader.column_stride()));
        if L::Words::GROUP == 4 {
            let lacks = right.offset(block.words as isize * block.right_stride);
            unrolled!(vector in V => {
                let lack = read(lacks.add(vector * size_of::<S::Vector>()));
                unrolled!(row in R => sums[row][vector] = simd.add_i32(sums[row][vector], lack));
            });
        }
        unrolled!(row in R => sums[row] = reordered::<S, L, V>(simd, sums[row]));
        core::hint::assert_unchecked(block.words != 0);
        let mut ahead = right
            .wrapping_offset(block.words as isize * block.right_stride)
            .wrapping_add(corner.row / TILE_ROWS * block.words * block.fetch_step);
        for word in 0..block.words {
            if R == TILE_ROWS && V > 1 && L::MOST_VECTORS > 2 {
                simd.prefetch_far(ahead);
                ahead = ahead.wrapping_add(block.fetch_step);
            }
            let (mut weights, offsets) = ([simd.splat(0); V], L::offsets(block.terms, word));
            unrolled!(vector in V => weights[vector] = read(right.add(vector * size_of::<S::Vector>())));
            let weights = reordered::<S, L, V>(simd, weights);
            unrolled!(row in R => unrolled!(vector in V => {
                let left = match L::PAIRS_TWICE && V == 2 {
                    true => {
                        let [first, second] = offsets;
                        simd.pair_twice(read(rows[row].offset(first)), read(rows[row].offset(second)))[vector % 2]
                    }
                    false => reader.read(simd, rows[row], offsets, vector, corner.lanes),
                };
                sums[row][vector] = match L::SPLITS {
                    true => simd.multiply_add_split_quads(left, weights[vector], sums[row][vector]),
                    false => L::Words::multiply_add(simd, left, weights[vector], sums[row][vector]),
                };
            }));
            right = right.wrapping_offset(block.right_stride);
        }
        unrolled!(row in R => sums[row] = reordered::<S, L, V>(simd, sums[row]));
    }
    sums
}

/// To or from the order in which the reader gives the lanes.
#[inline(always)]
fn reordered<S: Simd, L: Reader, const V: usize>(
    simd: S,
    mut vectors: [S::Vector; V],
) -> [S::Vector; V] {
    if L::PAIRS_TWICE && V == 2 {
        [vectors[0], vectors[V - 1]] = simd.reorder([vectors[0], vectors[V - 1]]);
    }
    vectors
}

/// One way to read the left factor. The caller of each unsafe method vouches for what it reads.
trait Reader: Copy {
    type Words: Words;
    /// The widest tile that it is compiled for.
    const MOST_VECTORS: usize = 4;
    const SPLITS: bool = false;
    /// Whether two vectors are read together, by [`Simd::pair_twice`].
    const PAIRS_TWICE: bool = false;

    #[inline(always)]
    fn column_stride(self) -> isize {
        0
    }

    /// Where in a row the terms of `word` are.
    #[inline(always)]
    unsafe fn offsets(terms: *const i32, word: usize) -> [isize; 2] {
        // SAFETY: the caller's promise.
        let term =
            |index: usize| unsafe { terms.add(word * Self::Words::GROUP + index).read() } as isize;
        [term(0), if Self::Words::GROUP == 2 { term(1) } else { 0 }]
    }

    #[inline(always)]
    unsafe fn read<S: Simd>(
        self,
        simd: S,
        row: *const u8,
        offsets: [isize; 2],
        _vector: usize,
        _lanes: usize,
    ) -> S::Vector {
        // SAFETY: the caller's promise.
        simd.splat(unsafe { read(row.offset(offsets[0])) })
    }
}

#[derive(Clone, Copy)]
struct InPlace;

impl Reader for InPlace {
    type Words = Floats;
}

#[derive(Clone, Copy)]
struct Packed<W>(W);

impl<W: Words> Reader for Packed<W> {
    type Words = W;

    #[inline(always)]
    unsafe fn offsets(_: *const i32, word: usize) -> [isize; 2] {
        [4 * word as isize, 0]
    }
}

#[derive(Clone, Copy)]
struct Split;

impl Reader for Split {
    type Words = Quads;
    const SPLITS: bool = true;

    #[inline(always)]
    unsafe fn offsets(terms: *const i32, word: usize) -> [isize; 2] {
        // SAFETY: the caller's promise.
        unsafe { Packed::<Quads>::offsets(terms, word) }
    }
}

#[derive(Clone, Copy)]
struct Dense<W>(W);

impl<W: Words> Reader for Dense<W> {
    type Words = W;
    const MOST_VECTORS: usize = 2;
    const PAIRS_TWICE: bool = W::GROUP == 2;

    #[inline(always)]
    fn column_stride(self) -> isize {
        W::SIZE as isize
    }

    #[inline(always)]
    unsafe fn read<S: Simd>(
        self,
        simd: S,
        row: *const u8,
        offsets: [isize; 2],
        vector: usize,
        _: usize,
    ) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe {
            W::across(
                simd,
                Factor::plain(0),
                #[inline(always)]
                |term| row.offset(offsets[term]).add(vector * S::WIDTH * W::SIZE),
            )
        }
    }
}

impl<W: Words> Reader for (Strided, W) {
    type Words = W;
    const MOST_VECTORS: usize = 1;

    #[inline(always)]
    fn column_stride(self) -> isize {
        self.0.stride
    }

    #[inline(always)]
    unsafe fn read<S: Simd>(
        self,
        simd: S,
        row: *const u8,
        offsets: [isize; 2],
        _: usize,
        lanes: usize,
    ) -> S::Vector {
        let Strided { factor, stride, fits } = self.0;
        // SAFETY: the caller's promise.
        unsafe {
            let word = |offset: isize| {
                W::word(
                    factor,
                    W::GROUP,
                    #[inline(always)]
                    |term| row.offset(offsets[term] + offset),
                )
            };
            if S::WIDTH == 1 {
                simd.splat(word(0))
            } else if fits && stride == W::SIZE as isize {
                W::across(
                    simd,
                    factor,
                    #[inline(always)]
                    |term| row.offset(offsets[term]),
                )
            } else if fits && stride == 2 * W::SIZE as isize {
                // With a known stride, the compiler loads vectors and shuffles them.
                vector_of::<S>(
                    #[inline(always)]
                    |lane| word((2 * W::SIZE * lane) as isize),
                )
            } else {
                let mut vector = [simd.splat(0)];
                gather::<W>(
                    self.0,
                    row,
                    offsets,
                    &mut bytemuck::cast_slice_mut(&mut vector)[..lanes],
                );
                vector[0]
            }
        }
    }
}

#[inline(never)]
unsafe fn gather<W: Words>(
    Strided { factor, stride, .. }: Strided,
    row: *const u8,
    offsets: [isize; 2],
    words: &mut [u32],
) {
    for (word, lane) in words.iter_mut().zip(0..) {
        // SAFETY: the caller vouches for so many lanes.
        *word =
            unsafe { W::word(factor, W::GROUP, |term| row.offset(offsets[term] + lane * stride)) };
    }
}
