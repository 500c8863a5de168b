//! Contractions for firmware, in little code and a few kilobytes of stack.
//!
//! A task is a block of rows and a panel of columns. Its sums start from their biases, take their
//! terms, and are then finished. Signed bytes are [`packed`] for the tiles that programs run on. All
//! else is [`strided`].

#![allow(unsafe_code)]

mod block;
mod finish;
mod packed;
mod strided;

use block::{Block, COLUMNS, ROWS};
use finish::Channels;
use packed::Panel;

use super::convolution::PIXELS;
use super::machine::Halt;
use super::pass::Pass;
use super::strips::{CHUNK, LaneMemory, Mode, Scratch, Strips};
use super::tasks::{Kernel, Tasks};
use super::tile::{Tile, seek};
use crate::layer::NO_VIEW;

/// A task has about this many multiply-adds at most, unless it is a single tile.
const TASK_WORK: u32 = 1 << 17;
/// Columns come in whole groups of any kind of filter.
const GROUP: u32 = 4;

pub struct Walk<'w> {
    pass: &'w Pass<'w>,
    /// The size of a full task.
    rows: u32,
    columns: u32,
    row_blocks: u32,
    panels: u32,
}

impl<'w> Walk<'w> {
    pub fn new(pass: &'w Pass<'w>) -> Self {
        let (all_rows, all_columns) = Block::all(pass);
        let outputs = TASK_WORK / pass.most_terms();
        let most_columns = Scratch::most_lanes(pass.layer.header).min(COLUMNS as u32);
        let columns = (outputs / PIXELS as u32).min(most_columns).max(GROUP) / GROUP * GROUP;
        let most_tiles = ((outputs / columns).min(ROWS as u32) / PIXELS as u32).max(1);
        // Blocks of equal size each make good use of a panel.
        let tiles = all_rows.div_ceil(PIXELS as u32);
        let rows = tiles.div_ceil(tiles.div_ceil(most_tiles)) * PIXELS as u32;
        let (row_blocks, panels) = (all_rows.div_ceil(rows), all_columns.div_ceil(columns));
        Self {
            pass,
            rows: rows.min(all_rows),
            columns: columns.min(all_columns),
            row_blocks,
            panels,
        }
    }

    /// The blocks of a panel follow one another.
    fn block(&self, task: u32) -> Block<'w> {
        let (pass, panel) = (self.pass, task / self.row_blocks);
        let ((all_rows, all_columns), row_dims) = (Block::all(pass), Block::row_dims(pass));
        let (row, column) =
            (task % self.row_blocks * self.rows, panel % self.panels * self.columns);
        let mut position = [0; _];
        seek(&mut position, pass.sizes(), 0..row_dims.start, panel / self.panels);
        position[row_dims.end] = column;
        let rows = self.rows.min(all_rows - row) as usize;
        let columns = self.columns.min(all_columns - column) as usize;
        let tile = Tile { position, column_dim: row_dims.end, columns, row_dims, rows };
        Block { pass, tile, first_row: row }
    }

    #[inline(never)]
    fn run_packed(&self, tasks: Tasks<'_>) -> Result<(), Halt> {
        self.run_with(tasks, Some(&mut Panel::new()))
    }

    #[inline(never)]
    fn run_with(&self, tasks: Tasks<'_>, mut panel: Option<&mut Panel>) -> Result<(), Halt> {
        let (pass, mut memory) = (self.pass, LaneMemory::new());
        let lanes = (self.rows * self.columns).min(Scratch::most_lanes(pass.layer.header));
        let mut strips = Strips::new(pass, &mut memory, lanes as usize, Mode::Run);
        let (mut sums, mut channels) = ([0; ROWS * COLUMNS + 2 * CHUNK], Channels::new(pass));
        let mut last_panel = None;
        for task in tasks {
            assert!(task < self.tasks());
            let (block, number) = (&self.block(task), Some(task / self.row_blocks));
            let is_new = core::mem::replace(&mut last_panel, number) != number;
            if is_new {
                channels.prepare(block, &mut strips)?;
            }
            let totals = sums.first_chunk_mut().ok_or(Halt::Refused)?;
            match panel.as_deref_mut().filter(|_| packed::suits(pass, block.tile.columns)) {
                Some(panel) => panel.multiply(block, &channels.starts, is_new, totals),
                None => strided::multiply(block, &channels.starts, totals),
            }
            channels.finish(block, totals);
            if block.contraction().finish.target == NO_VIEW {
                strips.run_on_sums(block.tile.clone(), block.first_row, &mut sums)?;
            }
        }
        Ok(())
    }
}

impl Kernel for Walk<'_> {
    fn tasks(&self) -> u32 {
        self.pass.positions(0..Block::row_dims(self.pass).start) * self.panels * self.row_blocks
    }

    fn operations(&self) -> u64 {
        let terms = self.pass.positions(self.pass.layer.header.serial_dims());
        (u64::from(terms) + self.pass.layer.steps.len() as u64)
            * u64::from(self.rows * self.columns)
    }

    fn run(&self, tasks: Tasks<'_>) -> Result<(), Halt> {
        match packed::suits(self.pass, self.columns as usize) {
            true => self.run_packed(tasks),
            false => self.run_with(tasks, None),
        }
    }
}
