//! Gets a block's factors into the form that the tiles read, unless they are still there from the
//! task before.

use core::mem::MaybeUninit;

use super::finish::Place;
use super::geometry::ROW_BYTES;
use super::memory::Aligned;
use super::pack;
use super::tables::{self, RowTable, TermTable, Terms};
use super::task::Rows;
use super::tile::{self, Block, Left};
use super::walk::{NOTHING, Walk};
use super::words::Encoding;
use crate::layer::{Dims, Form};

/// The arrays are borrowed, or the compiler would zero them along with the other fields.
pub struct Staging<'s> {
    walk: &'s Walk<'s>,
    /// The first term of what is staged.
    terms_from: u32,
    rows_of: u32,
    might_saturate: bool,
    /// How many rows the offsets are for.
    row_count: usize,
    row_offsets: &'s mut RowTable,
    rows: &'s mut Aligned<[MaybeUninit<u8>; ROW_BYTES]>,
    panel_of: u32,
    /// Empty if the weights are packed already.
    panel: &'s mut [MaybeUninit<u8>],
}

impl<'s> Staging<'s> {
    #[inline(always)]
    pub fn new(
        walk: &'s Walk<'s>,
        (row_offsets, rows): (&'s mut RowTable, &'s mut Aligned<[MaybeUninit<u8>; ROW_BYTES]>),
        panel: &'s mut [MaybeUninit<u8>],
    ) -> Self {
        let (terms_from, rows_of, panel_of) = (NOTHING, NOTHING, NOTHING);
        Self {
            walk,
            terms_from,
            rows_of,
            might_saturate: false,
            row_count: 0,
            row_offsets,
            rows,
            panel_of,
            panel,
        }
    }

    /// Multiplies a block of the layer, which the caller vouches for, at all of its terms.
    ///
    /// `tables` must be the same each time, and be there unless the plan has the terms.
    #[inline(always)]
    pub unsafe fn multiply(
        &mut self,
        tables: &mut Option<&mut [TermTable; 2]>,
        rows: &Rows<'_>,
        position: &Dims,
        block: &mut Block<'_>,
    ) {
        let (Walk { pass, geometry, packed, .. }, left) = (self.walk, block.left);
        let mut first = 0;
        while first < geometry.terms {
            let end = geometry.terms.min(first + geometry.block_terms);
            let count = (end - first) as usize;
            let is_new = core::mem::replace(&mut self.terms_from, first) != first;
            if is_new {
                (self.rows_of, self.panel_of) = (NOTHING, NOTHING);
            }
            let terms = match (packed.part(|plan| plan.terms), &mut *tables) {
                (Some(all), _) => Terms { first, count, offsets: [&all[first as usize..], &[]] },
                (_, Some(tables)) if is_new => Terms::find(tables, pass, first..end),
                (_, Some(tables)) => {
                    // SAFETY: an earlier task wrote them.
                    let kept =
                        |factor: usize| unsafe { tables[factor][..count + 1].assume_init_ref() };
                    Terms { first, count, offsets: [kept(0), kept(1)] }
                }
                _ => unreachable!(),
            };
            (block.left, block.resumes, block.finishes) = (left, first != 0, end == geometry.terms);
            (block.terms, block.words) =
                (terms.offsets[0].as_ptr(), geometry.encoding.words(end - first) as usize);
            // SAFETY: the caller's promise.
            unsafe {
                let left = self.stage_left(rows, &terms, block);
                self.stage_right(rows.batch, position, &terms, block);
                tile::run(geometry.instructions(pass), left, block);
            }
            first = end;
        }
    }

    /// Packs the rows if they are bytes, and says how the tiles are to read them.
    #[inline(always)]
    unsafe fn stage_left(
        &mut self,
        rows: &Rows<'_>,
        terms: &Terms<'_>,
        block: &mut Block<'_>,
    ) -> Left {
        let Walk { pass, geometry, contraction, .. } = self.walk;
        let (factor, offsets) = (contraction.left, &rows.tables[0][..rows.count]);
        let (view, end) = (pass.layer.view(factor.view), self.walk.left_end());
        match (geometry.form, geometry.encoding) {
            (Form::Depthwise, encoding) => {
                let stride = view.strides[geometry.column_dim()] as isize;
                let spare = (block.columns.wrapping_neg() & (geometry.width() - 1)) as isize;
                // A vector may be read past the last column, as long as that is still in the view.
                let reach = || {
                    let furthest = |it: &[i32]| it.iter().copied().max().unwrap_or(0) as isize;
                    let last = furthest(offsets)
                        + furthest(&terms.offsets[0][..terms.count])
                        + (block.columns as isize + spare - 1) * stride;
                    block.left.first.addr().wrapping_add_signed(last) + usize::from(view.size)
                };
                let fits = spare == 0 || stride > 0 && reach() <= end;
                match fits && view.is_dense(geometry.column_dim()) && factor.is_plain() {
                    true => Left::Dense(encoding),
                    false => Left::Strided(encoding, tile::Strided { factor, stride, fits }),
                }
            }
            (_, Encoding::Floats) => Left::Floats,
            (_, encoding) => {
                if core::mem::replace(&mut self.rows_of, rows.number) != rows.number {
                    if core::mem::replace(&mut self.row_count, rows.count) != rows.count {
                        tables::fill_evenly(
                            self.row_offsets,
                            rows.count,
                            geometry.row_stride as usize,
                        );
                    }
                    let from = pack::Source { factor, first: block.left.first, end };
                    // SAFETY: the caller's promise.
                    let are_large = unsafe {
                        pack::rows(pass, geometry, from, offsets, terms, &mut self.rows.0)
                    };
                    self.might_saturate = are_large && !geometry.has_small_weights;
                }
                block.left = Place {
                    first: self.rows.0.as_mut_ptr().cast(),
                    rows: self.row_offsets.as_ptr().cast(),
                };
                if self.might_saturate { Left::Split } else { Left::Packed(encoding) }
            }
        }
    }

    /// Finds the panel at `position`, or packs it.
    #[inline(always)]
    unsafe fn stage_right(
        &mut self,
        batch: u32,
        position: &Dims,
        terms: &Terms<'_>,
        block: &mut Block<'_>,
    ) {
        let Walk { pass, geometry, contraction, packed } = self.walk;
        let column = position[geometry.column_dim()];
        block.sliver_columns = geometry.sliver_columns as usize;
        block.right_stride = geometry.sliver_columns as isize * 4;
        if let Some(weights) = packed.weights() {
            let sliver = batch * geometry.slivers + column / geometry.sliver_columns;
            block.right = weights[geometry.packed_offset(sliver, terms.first)..].as_ptr();
            block.sliver_bytes = geometry.sliver_bytes(geometry.terms);
            block.fetch_step = geometry.fetch_step as usize;
        } else if geometry.reads_in_place && block.columns.is_multiple_of(geometry.width()) {
            let view = pass.layer.view(contraction.right.view);
            block.right_stride = view.strides[geometry.column_dim() + 1] as isize;
            block.sliver_bytes = 4 * block.sliver_columns;
            block.right = pass
                .address(view, position)
                .wrapping_offset(terms.first as isize * block.right_stride);
        } else {
            let number = batch * geometry.columns + column;
            if core::mem::replace(&mut self.panel_of, number) != number {
                // SAFETY: the caller's promise.
                unsafe { pack::panel(pass, geometry, position, terms, self.panel) };
            }
            block.right = self.panel.as_ptr().cast();
            block.sliver_bytes = geometry.sliver_bytes(terms.count as u32);
        }
    }
}
