//! The outputs of one task, and where their operands are.

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::kernels::convolution::PIXELS;
use crate::kernels::offsets;
use crate::kernels::pass::Pass;
use crate::kernels::tile::Tile;
use crate::layer::{Contraction, View};

pub const ROWS: usize = 32;
pub const COLUMNS: usize = 16;

/// Row after row, each as long as the block is wide.
pub type Sums = [u32; ROWS * COLUMNS];
pub type Table<const LENGTH: usize> = [MaybeUninit<i32>; LENGTH];
pub type RowTable = Table<{ ROWS + PIXELS }>;

/// All of it lies inside its pass, and it has at most [`ROWS`] and [`COLUMNS`].
pub struct Block<'b> {
    pub pass: &'b Pass<'b>,
    /// Its position is that of the batch's first row.
    pub tile: Tile,
    pub first_row: u32,
}

impl<'b> Block<'b> {
    pub fn row_dims(pass: &Pass<'_>) -> Range<usize> {
        let header = pass.layer.header;
        header.contraction.first_row_dim.into()..header.parallel_dims().end - 1
    }

    /// The rows and the columns of a batch.
    pub fn all(pass: &Pass<'_>) -> (u32, u32) {
        let dims = Self::row_dims(pass);
        (pass.positions(dims.clone()), pass.sizes()[dims.end])
    }

    pub fn contraction(&self) -> &'b Contraction {
        &self.pass.layer.header.contraction
    }

    pub fn view(&self, view: u8) -> &'b View {
        self.pass.layer.view(view)
    }

    /// The first column of the batch's first row, and the step to the next column.
    pub fn columns(&self, view: u8) -> (*mut u8, isize) {
        let view = self.view(view);
        (self.pass.address(view, &self.tile.position), view.strides[self.tile.column_dim] as isize)
    }

    /// The offset of each row from there, and a tile more that repeat the last.
    pub fn rows<'t>(&self, view: u8, table: &'t mut RowTable) -> &'t [i32] {
        let rows = self.first_row..self.first_row + self.tile.rows as u32;
        offsets::fill::<PIXELS>(table, self.pass, view, self.tile.row_dims.clone(), rows)
    }

    pub fn term_count(&self) -> u32 {
        self.pass.positions(self.pass.layer.header.serial_dims())
    }

    /// The same for some of the terms.
    pub fn terms<'t>(
        &self,
        view: u8,
        terms: Range<u32>,
        table: &'t mut [MaybeUninit<i32>],
    ) -> &'t [i32] {
        offsets::fill::<PIXELS>(table, self.pass, view, self.pass.layer.header.serial_dims(), terms)
    }
}
