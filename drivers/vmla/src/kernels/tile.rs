//! Rows and columns of a pass. The columns lie along one dimension, and the rows run through several.

use core::ops::Range;

use super::pass::Pass;
use crate::layer::{Dims, MOST_DIMS};

/// All of it lies inside its pass.
#[derive(Clone)]
pub struct Tile {
    /// Of the first element.
    pub position: Dims,
    pub column_dim: usize,
    pub columns: usize,
    /// The rows are successive positions in these.
    pub row_dims: Range<usize>,
    pub rows: usize,
}

/// Cuts the columns and the rows of a pass into tiles, which are numbered row by row.
pub struct Tiling {
    column_dim: usize,
    row_dims: Range<usize>,
    all_columns: u32,
    all_rows: u32,
    /// The size of a full tile.
    pub columns: u32,
    pub rows: u32,
    across: u32,
}

impl Tiling {
    /// Tiles of at most `lanes` elements. Only a tile of whole rows has several.
    pub fn new(pass: &Pass<'_>, row_dims: Range<usize>, column_dim: usize, lanes: u32) -> Self {
        let columns = pass.sizes()[column_dim].min(lanes);
        Self::with_size(pass, row_dims, column_dim, lanes / columns, columns)
    }

    pub fn with_size(
        pass: &Pass<'_>,
        row_dims: Range<usize>,
        column_dim: usize,
        rows: u32,
        columns: u32,
    ) -> Self {
        let (all_columns, all_rows) = (pass.sizes()[column_dim], pass.positions(row_dims.clone()));
        let (rows, columns) = (rows.min(all_rows), columns.min(all_columns));
        let across = all_columns.div_ceil(columns);
        Self { column_dim, row_dims, all_columns, all_rows, columns, rows, across }
    }

    /// Only the tiles that start a row.
    pub fn first_columns(self) -> Self {
        Self { across: 1, ..self }
    }

    pub fn count(&self) -> u32 {
        self.across * self.all_rows.div_ceil(self.rows)
    }

    /// Tile `number`, which is at `position` in the other dimensions.
    #[inline]
    pub fn tile(&self, pass: &Pass<'_>, number: u32, mut position: Dims) -> Tile {
        let (row, column) = (number / self.across * self.rows, number % self.across * self.columns);
        assert!(row < self.all_rows);
        seek(&mut position, pass.sizes(), self.row_dims.clone(), row);
        position[self.column_dim] = column;
        Tile {
            position,
            column_dim: self.column_dim,
            columns: self.columns.min(self.all_columns - column) as usize,
            row_dims: self.row_dims.clone(),
            rows: self.rows.min(self.all_rows - row) as usize,
        }
    }
}

impl Tile {
    #[inline]
    pub fn lanes(&self) -> usize {
        self.rows * self.columns
    }

    /// The rows, in runs of even strides.
    #[inline]
    pub fn runs<'r>(&self, pass: &'r Pass<'_>, strides: &'r [i32; MOST_DIMS]) -> Runs<'r> {
        Runs::new(pass.sizes(), strides, self.row_dims.clone(), self.position, self.rows)
    }
}

/// Makes `position` the one with this number among those in `dims`.
#[inline]
pub fn seek(position: &mut Dims, sizes: &Dims, dims: Range<usize>, mut number: u32) {
    for dim in dims.rev() {
        (position[dim], number) = if number < sizes[dim] {
            (number, 0)
        } else {
            (number % sizes[dim], number / sizes[dim])
        };
    }
}

/// Successive positions in some dimensions, as runs along the innermost.
pub struct Runs<'r> {
    sizes: &'r Dims,
    strides: &'r [i32; MOST_DIMS],
    dims: Range<usize>,
    position: Dims,
    left: usize,
    offset: i64,
    /// From one element of a run to the next.
    pub stride: isize,
}

impl<'r> Runs<'r> {
    #[inline]
    pub fn new(
        sizes: &'r Dims,
        strides: &'r [i32; MOST_DIMS],
        dims: Range<usize>,
        position: Dims,
        count: usize,
    ) -> Self {
        let stride = dims.clone().next_back().map_or(0, |inner| strides[inner] as isize);
        Self { sizes, strides, dims, position, left: count, offset: 0, stride }
    }

    /// Makes `offset` that of the first run.
    #[inline]
    pub fn starting_at(self, offset: i32) -> Self {
        Self { offset: offset.into(), ..self }
    }

    /// Moves to the start of the next run.
    #[inline(always)]
    fn carry(&mut self, inner: usize) {
        self.rewind(inner);
        for dim in (self.dims.start..inner).rev() {
            if self.position[dim] + 1 < self.sizes[dim] {
                self.position[dim] += 1;
                self.offset = self.offset.wrapping_add(self.strides[dim].into());
                return;
            }
            self.rewind(dim);
        }
    }

    #[inline(always)]
    fn rewind(&mut self, dim: usize) {
        let steps = core::mem::take(&mut self.position[dim]);
        self.offset = self.offset.wrapping_sub(i64::from(steps) * i64::from(self.strides[dim]));
    }
}

impl Iterator for Runs<'_> {
    /// The offset of a run from the first element of all, and its length.
    type Item = (i64, usize);

    #[cfg_attr(not(bare), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        if self.left == 0 {
            return None;
        }
        let (offset, mut length) = (self.offset, self.left);
        if let Some(inner) = self.dims.clone().next_back() {
            length = length.min((self.sizes[inner] - self.position[inner]) as usize);
            if length < self.left {
                self.carry(inner);
            }
        }
        self.left -= length;
        Some((offset, length))
    }
}
