//! How a contraction is cut up, given the target's vectors.
//!
//! Each sum takes its terms in the same order however the layer is cut, so none of this changes a
//! result.

use core::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit};

use super::memory::CACHE_LINE;
use super::words::Encoding;
use crate::kernels::pass::Pass;
use crate::kernels::simd::InstructionSet;
use crate::kernels::strips::Scratch;
use crate::layer::{Contraction, Form, NO_VIEW, Numbers};

/// With [`Traits::tile_vectors`](crate::kernels::simd::Traits), as many sums as there are registers
/// to spare. A WebAssembly engine keeps some registers for itself.
pub const TILE_ROWS: usize = if cfg!(simd128) { 4 } else { 6 };
pub const MOST_ROWS: usize = 192;
pub const MOST_COLUMNS: usize = 128;
/// The most terms in a block of them.
pub const MOST_BLOCK_TERMS: usize = 1024;
/// A panel that is packed as it is needed fits a host's first cache.
pub const PANEL_BYTES: usize = 32 << 10;
pub const ROW_BYTES: usize = 24 << 10;
pub const SUMS: usize = 3072;
/// A task has about this many multiply-adds of floats at most, unless it is a single tile. Twice as
/// many of bytes take as long.
const TASK_WORK: u32 = 1 << 22;
/// With more rows than this, floats are worth packing even for one use.
const MOST_IN_PLACE_ROWS: u32 = 2 * TILE_ROWS as u32;

#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Geometry {
    /// The offset in its buffer past the left factor's last byte.
    pub left_end: u64,
    pub batches: u32,
    pub rows: u32,
    pub block_rows: u32,
    pub row_blocks: u32,
    pub columns: u32,
    /// The columns of the widest tile, whose words lie together once packed. Whole vectors.
    pub sliver_columns: u32,
    pub slivers: u32,
    /// Those of a task. Whole slivers.
    pub panel_columns: u32,
    pub panels: u32,
    pub terms: u32,
    pub block_terms: u32,
    /// The bytes from one packed row to the next.
    pub row_stride: u32,
    /// See [`Block`](super::tile::Block).
    pub fetch_step: u32,
    padding: u32,
    /// Whether sums have to wait in memory, for more terms or for the epilogue's steps.
    pub keeps_sums: bool,
    /// Whether the right factor can be read where it lies.
    pub reads_in_place: bool,
    /// Whether the packed weights are so small that no quads can saturate.
    pub has_small_weights: bool,
    pub form: Form,
    pub encoding: Encoding,
    width: u8,
    first_row_dim: u8,
    column_dim: u8,
}

impl Geometry {
    #[inline]
    pub fn new(pass: &Pass<'_>, is_packed: bool, is_rectified: bool) -> Self {
        let (header, contraction) = (pass.layer.header, &pass.layer.header.contraction);
        let (column_dim, serial) = (header.parallel_dims().end - 1, header.serial_dims());
        let row_dims = usize::from(contraction.first_row_dim)..column_dim;
        let (rows, columns) = (pass.positions(row_dims.clone()), header.sizes[column_dim]);
        let (terms, most_terms) = (pass.positions(serial.clone()), pass.most_terms());
        let [left, right] =
            [contraction.left, contraction.right].map(|it| pass.layer.view(it.view));

        let traits = pass.instructions.traits();
        let has_quads = traits.has_quads && (is_rectified || !traits.quads_saturate);
        let as_matrix = Encoding::of(contraction, Form::Matrix, has_quads);
        // Packed quads need no sums across lanes, and are no larger than the weights themselves.
        let form = match contraction.form {
            Form::Dot if is_packed && as_matrix == Encoding::Quads => Form::Matrix,
            form => form,
        };
        let is_dot = form == Form::Dot;
        let lanes = if is_dot { terms * u32::from(left.size) / 4 } else { columns + 7 };
        let traits = pass.instructions.for_lanes(lanes as usize).traits();
        let has_quads = has_quads && (is_rectified || !traits.quads_saturate);
        let encoding = Encoding::of(contraction, form, has_quads);
        let group = encoding.group() as u32;
        let width = traits.width as u32;
        let has_epilogue = contraction.finish.target == NO_VIEW;
        let most_columns = match has_epilogue || contraction.finish.rescales {
            true => Scratch::most_lanes(header).min(MOST_COLUMNS as u32),
            false => MOST_COLUMNS as u32,
        };
        // Few rows need more columns, to have enough sums in flight.
        let has_few_rows = form == Form::Matrix && u64::from(rows) <= Contraction::FEW_ROWS;
        let widest = match is_dot {
            true => most_columns,
            false => width * if has_few_rows { 4 } else { traits.tile_vectors as u32 },
        };
        let sliver_columns = widest.min((columns + width - 1) & !(width - 1));

        let mut block_terms = most_terms.min(MOST_BLOCK_TERMS as u32);
        if is_dot {
            block_terms = most_terms;
        } else if !is_packed {
            let words =
                PANEL_BYTES as u32 / 4 / sliver_columns - u32::from(encoding == Encoding::Quads);
            block_terms = block_terms.min(words * group);
        }
        let keeps_sums = has_epilogue || block_terms < most_terms;

        let (mut most_rows, mut row_stride) = (MOST_ROWS as u32, 0);
        if form == Form::Matrix && group > 1 {
            row_stride = 4 * (block_terms.div_ceil(group) + width);
            most_rows = most_rows.min(ROW_BYTES as u32 / row_stride);
        }

        // A task has several slivers, to pay for its start and for packing its rows.
        let (mut panel_columns, least_rows) =
            (sliver_columns, rows.min(most_rows).min(MOST_ROWS as u32 / 2));
        let most_sums = TASK_WORK * group.min(2) / most_terms;
        while panel_columns < columns && 2 * panel_columns <= most_columns {
            let (sums, words) = (2 * panel_columns * least_rows, most_terms / group + 2);
            let fits = is_packed || 2 * panel_columns * 4 * words <= PANEL_BYTES as u32 / 4;
            if !fits || sums > most_sums || keeps_sums && sums > SUMS as u32 {
                break;
            }
            panel_columns *= 2;
        }

        let mut block_rows = most_rows.min(most_sums / panel_columns);
        if keeps_sums {
            block_rows = block_rows.min(SUMS as u32 / panel_columns);
        }
        let block_rows = ((block_rows / TILE_ROWS as u32).max(1) * TILE_ROWS as u32).min(rows);
        let fetch_step = (4 * sliver_columns).div_ceil(block_rows.div_ceil(TILE_ROWS as u32));

        Self {
            width: width as u8,
            form,
            encoding,
            batches: pass.positions(0..row_dims.start),
            first_row_dim: contraction.first_row_dim,
            column_dim: column_dim as u8,
            has_small_weights: false,
            rows,
            block_rows,
            row_blocks: rows.div_ceil(block_rows),
            columns,
            sliver_columns,
            slivers: columns.div_ceil(sliver_columns),
            panel_columns,
            panels: columns.div_ceil(panel_columns),
            terms,
            block_terms,
            row_stride,
            fetch_step: fetch_step.min(CACHE_LINE as u32),
            padding: 0,
            keeps_sums,
            reads_in_place: contraction.numbers == Numbers::Floats
                && rows <= MOST_IN_PLACE_ROWS
                && serial.len() == 1
                && right.is_dense(column_dim),
            left_end: left.extent(header).map_or(0, |it| it.end as u64),
        }
    }

    #[inline]
    pub fn instructions(&self, pass: &Pass<'_>) -> InstructionSet {
        pass.instructions.for_lanes(self.width())
    }

    /// The words in a vector.
    #[inline]
    pub fn width(&self) -> usize {
        self.width.into()
    }

    /// The batches' dimensions come before these, and the columns' after.
    #[inline]
    pub fn row_dims(&self) -> Range<usize> {
        self.first_row_dim.into()..self.column_dim()
    }

    #[inline]
    pub fn column_dim(&self) -> usize {
        self.column_dim.into()
    }

    /// The parallel dimensions that have no table.
    #[inline]
    pub fn outer_dims(&self) -> impl Iterator<Item = usize> {
        core::iter::once(self.column_dim()).chain(0..self.first_row_dim.into())
    }

    /// The rows of a block, with those that fill up its last tile.
    #[inline]
    pub fn padded_rows(&self) -> usize {
        (self.block_rows as usize).next_multiple_of(TILE_ROWS)
    }

    #[inline]
    pub fn padded_sums(&self) -> usize {
        self.padded_rows() * self.panel_columns as usize
    }

    /// The same with a sliver to each panel, as weights are packed ahead.
    #[cfg(feature = "lifted")]
    pub fn in_slivers(self) -> Self {
        Self { panel_columns: self.sliver_columns, panels: self.slivers, ..self }
    }

    /// The bytes of a sliver's first `terms` terms, which are all or are whole blocks.
    #[inline]
    pub fn sliver_bytes(&self, terms: u32) -> usize {
        let mut words = self.encoding.words(terms);
        if self.encoding == Encoding::Quads {
            words += if terms <= self.block_terms {
                terms.min(1)
            } else {
                terms.div_ceil(self.block_terms)
            };
        }
        words as usize * self.sliver_columns as usize * 4
    }

    /// Where the block of terms from `first` is, in sliver `number` of all batches'.
    #[inline]
    pub fn packed_offset(&self, number: u32, first: u32) -> usize {
        number as usize * self.sliver_bytes(self.terms) + self.sliver_bytes(first)
    }
}
