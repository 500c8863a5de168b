//! How a contraction is cut up, given the vectors and the stack of the target.
//!
//! Each sum takes its terms in the same order however the layer is cut, so none of this changes a
//! result.

use core::ops::Range;

use super::channels::WORDS_PER_COLUMN;
use super::words::Encoding;
use crate::kernels::pass::Pass;
use crate::kernels::simd::InstructionSet;
use crate::kernels::strips::Scratch;
use crate::layer::{Contraction, Form, NO_VIEW, Numbers};

/// With [`Traits::tile_vectors`](crate::kernels::simd::Traits), as many sums as there are registers
/// to spare.
pub const TILE_ROWS: usize = if cfg!(bare) { 2 } else { 6 };
pub const MOST_ROWS: usize = if cfg!(bare) { 12 } else { 96 };
pub const MOST_COLUMNS: usize = if cfg!(bare) { 4 } else { 128 };
/// The most terms in a block of them.
pub const MOST_BLOCK_TERMS: usize = if cfg!(bare) { 64 } else { 1024 };
/// A panel that is packed as it is needed fits a host's first cache.
pub const PANEL_BYTES: usize = if cfg!(bare) { 512 } else { 32 << 10 };
pub const ROW_BYTES: usize = if cfg!(bare) { 1584 } else { 24 << 10 };
pub const SUMS: usize = if cfg!(bare) { 48 } else { 1536 };
/// A task has about this many multiply-adds at most, unless it is a single tile.
const TASK_WORK: u32 = if cfg!(bare) { 1 << 15 } else { 1 << 21 };
/// With more rows than this, floats are worth packing even for one use.
const MOST_IN_PLACE_ROWS: u32 = 2 * TILE_ROWS as u32;

pub struct Geometry {
    pub instructions: InstructionSet,
    /// The words in a vector.
    pub width: usize,
    pub encoding: Encoding,
    /// The column's dimension follows these, and the batches' come before.
    pub row_dims: Range<usize>,
    pub batches: u32,
    pub rows: u32,
    pub block_rows: u32,
    pub row_blocks: u32,
    pub columns: u32,
    /// A whole number of vectors.
    pub panel_columns: u32,
    pub panels: u32,
    pub terms: u32,
    pub block_terms: u32,
    /// The bytes from one packed row to the next.
    pub row_stride: u32,
    /// Whether sums have to wait in memory, for more terms or for the epilogue's steps.
    pub keeps_sums: bool,
    /// Whether the right factor can be read where it lies.
    pub reads_in_place: bool,
    /// The address past the left factor's last byte.
    pub left_end: usize,
}

impl Geometry {
    #[inline]
    pub fn new(pass: &Pass<'_>, is_packed: bool) -> Self {
        let (header, contraction) = (pass.layer.header, &pass.layer.header.contraction);
        let (column_dim, serial) = (header.parallel_dims().end - 1, header.serial_dims());
        let row_dims = usize::from(contraction.first_row_dim)..column_dim;
        let (rows, columns) = (pass.positions(row_dims.clone()), header.sizes[column_dim]);
        let (terms, most_terms) = (pass.positions(serial.clone()), pass.most_terms());
        let [left, right] =
            [contraction.left, contraction.right].map(|it| pass.layer.view(it.view));

        let is_dot = contraction.form == Form::Dot;
        let lanes = if is_dot { terms * u32::from(left.size) / 4 } else { columns + 7 };
        let instructions = pass.instructions.for_lanes(lanes as usize);
        let traits = instructions.traits();
        let encoding = Encoding::of(contraction, traits.has_quads);
        let width = traits.width as u32;
        let has_epilogue = contraction.finish.target == NO_VIEW;
        let widest = match contraction.form {
            Form::Dot if has_epilogue || contraction.finish.rescales => {
                Scratch::most_lanes(header).min(MOST_COLUMNS as u32)
            }
            Form::Dot => MOST_COLUMNS as u32,
            // Few rows need more columns, to have enough sums in flight.
            Form::Matrix if u64::from(rows) <= Contraction::FEW_ROWS => 4 * width,
            _ => traits.tile_vectors as u32 * width,
        };
        let panel_columns = widest.min((columns + width - 1) & !(width - 1));

        let group = encoding.group() as u32;
        let mut block_terms = most_terms.min(MOST_BLOCK_TERMS as u32);
        if is_dot {
            block_terms = most_terms;
        } else if !is_packed {
            let words =
                PANEL_BYTES as u32 / 4 / panel_columns - u32::from(encoding == Encoding::Quads);
            block_terms = block_terms.min(words * group);
        }
        let keeps_sums = has_epilogue || block_terms < most_terms;

        let (mut block_rows, mut row_stride) = (rows, 0);
        if rows > TILE_ROWS as u32 {
            block_rows = (TASK_WORK / (most_terms * panel_columns)).min(MOST_ROWS as u32);
        }
        if contraction.form == Form::Matrix && group > 1 {
            row_stride = 4 * (block_terms.div_ceil(group) + width);
            block_rows = block_rows.min(ROW_BYTES as u32 / row_stride);
        }
        if keeps_sums {
            block_rows = block_rows.min(SUMS as u32 / panel_columns);
        }
        let block_rows = ((block_rows / TILE_ROWS as u32).max(1) * TILE_ROWS as u32).min(rows);

        Self {
            instructions,
            width: traits.width,
            encoding,
            batches: pass.positions(0..row_dims.start),
            row_dims,
            rows,
            block_rows,
            row_blocks: rows.div_ceil(block_rows),
            columns,
            panel_columns,
            panels: columns.div_ceil(panel_columns),
            terms,
            block_terms,
            row_stride,
            keeps_sums,
            reads_in_place: contraction.numbers == Numbers::Floats
                && rows <= MOST_IN_PLACE_ROWS
                && serial.len() == 1
                && right.is_dense(column_dim),
            left_end: if is_dot { 0 } else { pass.checked.addresses(left).end },
        }
    }

    /// The sums of a block, with those of the rows that fill up its last tile.
    #[inline]
    pub fn padded_sums(&self) -> usize {
        (self.block_rows as usize).next_multiple_of(TILE_ROWS) * self.panel_columns as usize
    }

    /// The bytes of a panel's first `terms` terms, which are all or are whole blocks.
    #[inline]
    pub fn panel_bytes(&self, terms: u32) -> usize {
        let mut words = terms.div_ceil(self.encoding.group() as u32);
        if self.encoding == Encoding::Quads {
            words += terms.div_ceil(self.block_terms);
        }
        words as usize * self.panel_columns as usize * 4
    }

    /// Where the block of terms from `first` is, in panel `number` of all batches'.
    #[inline]
    pub fn packed_offset(&self, number: u32, first: u32) -> usize {
        number as usize * self.panel_bytes(self.terms) + self.panel_bytes(first)
    }

    /// The bytes of all the panels, if they can be packed ahead.
    #[inline]
    pub fn packed_bytes(&self, pass: &Pass<'_>) -> u64 {
        let header = pass.layer.header;
        let can_pack = header.contraction.form != Form::Dot && header.terms() == self.terms.into();
        u64::from(can_pack)
            * u64::from(self.batches * self.panels)
            * self.panel_bytes(self.terms) as u64
    }

    #[inline]
    pub fn channel_bytes(&self) -> usize {
        (self.panels as usize).saturating_mul(self.panel_columns as usize * WORDS_PER_COLUMN * 4)
    }
}
