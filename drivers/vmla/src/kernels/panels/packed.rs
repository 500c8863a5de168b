//! Packs a panel of signed bytes as a program has them, and multiplies it with the same tiles.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::block::{Block, COLUMNS, Sums, Table};
use crate::kernels::convolution::{Native, PIXELS, Tiles};
use crate::kernels::pass::Pass;
use crate::layer::{Convolution, Filter, Form, Numbers};

/// The most terms that are packed at once.
const TERMS: usize = 128;
/// Depthwise weights take two bytes each, and all their terms are packed at once.
const MOST_TAPS: u32 = TERMS as u32 / 2;

/// Whether a block of so many `columns` can go through a [`Panel`].
pub fn suits(pass: &Pass<'_>, columns: usize) -> bool {
    let (header, contraction) = (pass.layer.header, &pass.layer.header.contraction);
    contraction.numbers == Numbers::Bytes
        && contraction.left.is_signed
        && contraction.right.is_plain()
        && match contraction.form {
            Form::Matrix => Block::all(pass).0 > 1,
            Form::Depthwise => {
                pass.layer.view(contraction.left.view).is_dense(header.parallel_dims().end - 1)
                    && columns.is_multiple_of(Filter::Depthwise.group() as usize)
                    && pass.most_terms() <= MOST_TAPS
            }
            Form::Dot => false,
        }
}

#[repr(C, align(4))]
pub struct Panel {
    weights: [u8; COLUMNS * (4 + TERMS) + Convolution::OVERRUN],
    staged: [u8; PIXELS * 2 * TERMS + Convolution::OVERRUN],
    terms: Table<{ TERMS + PIXELS }>,
}

impl Panel {
    #[inline(always)]
    pub fn new() -> Self {
        Self { weights: [0; _], staged: [0; _], terms: [MaybeUninit::uninit(); _] }
    }

    /// Writes the sums of a block that [`suits`]. Unless it `is_new`, the last had the same columns.
    pub fn multiply(
        &mut self,
        block: &Block<'_>,
        starts: &[u32; COLUMNS],
        is_new: bool,
        sums: &mut Sums,
    ) {
        let (count, table) = (block.term_count(), &mut [MaybeUninit::uninit(); _]);
        let rows = block.rows(block.contraction().left.view, table);
        if block.contraction().form == Form::Depthwise {
            if is_new {
                self.pack(block, Filter::Depthwise, 0..count, starts);
            }
            return self.depthwise(block, rows, sums);
        }
        for first in (0..count).step_by(TERMS) {
            let terms = first..count.min(first + TERMS as u32);
            if is_new || count > TERMS as u32 {
                self.pack(
                    block,
                    Filter::Full,
                    terms.clone(),
                    if first == 0 { starts } else { &[0; _] },
                );
            }
            self.full(block, rows, terms, sums);
        }
    }

    /// The left factor's zero point goes into the biases.
    #[inline(always)]
    fn pack(
        &mut self,
        block: &Block<'_>,
        filter: Filter,
        terms: Range<u32>,
        starts: &[u32; COLUMNS],
    ) {
        let (contraction, count) = (block.contraction(), terms.len());
        let (first, step) = block.columns(contraction.right.view);
        let offsets = &block.terms(contraction.right.view, terms, &mut self.terms)[..count];
        let padded = (count as u32).next_multiple_of(filter.term_step());
        for (column, start) in starts[..block.tile.columns].iter().enumerate() {
            let (from, mut total) = (first.wrapping_offset(column as isize * step), 0i32);
            // SAFETY: each term is in the block. `TERMS` and `MOST_TAPS` leave room for each weight.
            unsafe {
                let weights = self.weights.as_mut_ptr();
                let to = weights.add(filter.first_weight_offset(column as u32, padded));
                for (term, &offset) in offsets.iter().enumerate() {
                    let weight = from.offset(offset as isize).cast::<i8>().read();
                    put(filter, to, term, weight);
                    total += i32::from(weight);
                }
                for term in count..padded as usize {
                    put(filter, to, term, 0);
                }
                let excess = total.wrapping_mul(contraction.left.zero_point.into());
                let bias = weights.add(filter.bias_offset(column as u32, padded)).cast::<u32>();
                bias.write(start.wrapping_sub(excess as u32));
            }
        }
    }

    #[inline(never)]
    fn depthwise(&mut self, block: &Block<'_>, rows: &[i32], sums: &mut Sums) {
        let (view, count, columns) =
            (block.contraction().left.view, block.term_count(), block.tile.columns);
        let padded = count.next_multiple_of(Filter::Depthwise.term_step()) as usize;
        let taps = &block.terms(view, 0..count, &mut self.terms)[..padded];
        let (left, groups) = (block.columns(view).0, columns / Filter::Depthwise.group() as usize);
        for (&row, sums) in rows[..block.tile.rows].iter().zip(sums.chunks_exact_mut(columns)) {
            // SAFETY: each tap has whole groups in the block, and these tiles read no more than those.
            unsafe {
                let (sums, input) = (sums.as_mut_ptr().cast(), left.offset(row as isize));
                Native::depthwise(sums, self.weights.as_ptr(), groups, taps, input);
            }
        }
    }

    #[inline(never)]
    fn full(&mut self, block: &Block<'_>, rows: &[i32], terms: Range<u32>, sums: &mut Sums) {
        let (view, columns, is_first) =
            (block.contraction().left.view, block.tile.columns, terms.start == 0);
        let (count, left) = (terms.len(), block.columns(view).0);
        let padded = count.next_multiple_of(Filter::Full.term_step() as usize);
        let offsets = &block.terms(view, terms, &mut self.terms)[..count];
        let mut lengths = heapless::Vec::<u8, TERMS>::new();
        lengths.extend(offsets.chunk_by(|&one, &next| one + 1 == next).map(|run| run.len() as u8));

        let (staged, groups) =
            (self.staged.as_mut_ptr(), columns.div_ceil(Filter::Full.group() as usize));
        let mut tile = [[0u32; PIXELS]; COLUMNS];
        let tiles = rows.chunks_exact(PIXELS).zip(sums.chunks_exact_mut(PIXELS * columns));
        for (rows, sums) in tiles.take(block.tile.rows.div_ceil(PIXELS)) {
            // SAFETY: each run is of the block's terms, which the panel has room for. What fills up
            // the terms has zero weights, and what fills up a group gives sums that are not used.
            unsafe {
                for (pixel, &row) in rows.iter().enumerate() {
                    let mut to = staged.add(Native::stage_offset(pixel, padded));
                    let (from, mut offset) = (left.offset(row as isize), offsets.as_ptr());
                    for &length in &lengths {
                        to = Native::stage(
                            to,
                            from.offset(offset.read() as isize),
                            1,
                            length.into(),
                        );
                        offset = offset.add(length.into());
                    }
                }
                Native::full(
                    tile.as_mut_ptr().cast(),
                    self.weights.as_ptr(),
                    groups,
                    padded,
                    staged,
                );
                for (column, totals) in tile[..columns].iter().enumerate() {
                    let first = sums.as_mut_ptr().add(column);
                    if is_first {
                        unrolled!(pixel in PIXELS => first.add(pixel * columns).write(totals[pixel]));
                    } else {
                        unrolled!(pixel in PIXELS => {
                            let sum = first.add(pixel * columns);
                            sum.write(sum.read().wrapping_add(totals[pixel]));
                        });
                    }
                }
            }
        }
    }
}

/// The caller vouches for the weights of a filter, which start at `first`.
#[inline(always)]
unsafe fn put(filter: Filter, first: *mut u8, term: usize, weight: i8) {
    // SAFETY: the caller's promise.
    unsafe {
        let place = first.add(filter.term_offset(term as u32));
        match filter.weight_size() {
            1 => place.write(weight as u8),
            _ => place.cast::<[u8; 2]>().write(i16::from(weight).to_le_bytes()),
        }
    }
}
