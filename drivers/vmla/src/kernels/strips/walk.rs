//! Maps, reductions and scans: a task is one tile of outputs, with all their terms.

use super::lanes::{LaneMemory, Scratch};
use super::steps::{Mode, Strips};
use crate::kernels::machine::Halt;
use crate::kernels::pass::Pass;
use crate::kernels::tasks::{Kernel, Tasks};
use crate::kernels::tile::{Tile, Tiling, seek};
use crate::layer::{Kind, Section};

/// A task has at most this many terms over all its outputs, unless it is a single output.
const TASK_TERMS: u32 = if cfg!(bare) { 1 << 10 } else { 1 << 18 };

pub struct Walk<'w> {
    pass: &'w Pass<'w>,
    mode: Mode,
    outputs: Tiling,
    lanes: u32,
}

impl<'w> Walk<'w> {
    pub fn new(pass: &'w Pass<'w>, mode: Mode) -> Self {
        let header = pass.layer.header;
        let (lanes, column) = (Scratch::most_lanes(header), header.parallel_dims().end - 1);
        let mut outputs = lanes.min(TASK_TERMS / pass.most_terms()).max(1);
        let mut strip = lanes;
        match header.kind {
            Kind::AlongTerms => {
                let run = header.sizes[header.dims().end - 1].min(lanes);
                outputs = outputs.min(lanes / run);
                strip = run * outputs.min(pass.positions(header.parallel_dims()));
            }
            Kind::OverOutputs => outputs = outputs.min(header.sizes[column]),
            _ => strip = outputs.min(pass.positions(header.parallel_dims())),
        }
        // Along the terms, each output is a row, so any successive outputs will do.
        let outputs = match header.kind {
            Kind::AlongTerms => {
                Tiling::with_size(pass, header.parallel_dims(), header.dims().end - 1, outputs, 1)
                    .first_columns()
            }
            _ => Tiling::new(pass, 0..column, column, outputs),
        };
        Self { pass, mode, outputs, lanes: strip }
    }

    fn fold_terms(&self, strips: &mut Strips<'_>, outputs: &Tile) -> Result<(), Halt> {
        let (pass, header) = (self.pass, self.pass.layer.header);
        let (mut stepped, mut tile) = (header.serial_dims(), outputs.clone());
        if header.kind == Kind::OverOutputs {
            let (terms, rows) =
                (pass.positions(stepped.clone()), self.lanes / outputs.columns as u32);
            tile.row_dims = stepped.clone();
            return (0..terms).step_by(rows as usize).try_for_each(|first| {
                seek(&mut tile.position, pass.sizes(), stepped.clone(), first);
                tile.rows = rows.min(terms - first) as usize;
                strips.run(Section::Terms, &tile, None)
            });
        }
        // The innermost dimension goes in pieces along the terms, and one by one across the outputs.
        let inner = stepped.next_back().ok_or(Halt::Refused)?;
        let (size, is_along) = (pass.sizes()[inner], header.kind == Kind::AlongTerms);
        let piece = if is_along { self.lanes / outputs.rows as u32 } else { 1 };
        for outer in 0..pass.positions(stepped.clone()) {
            seek(&mut tile.position, pass.sizes(), stepped.clone(), outer);
            for first in (0..size).step_by(piece as usize) {
                tile.position[inner] = first;
                if is_along {
                    tile.columns = piece.min(size - first) as usize;
                }
                strips.run(Section::Terms, &tile, None)?;
            }
        }
        Ok(())
    }
}

impl Kernel for Walk<'_> {
    fn tasks(&self) -> u32 {
        self.outputs.count()
    }

    fn operations(&self) -> u64 {
        let header = self.pass.layer.header;
        let each_term =
            header.section(Section::Terms).len() as u64 * u64::from(self.pass.most_terms());
        let each_output = each_term + self.pass.layer.steps.len() as u64;
        each_output * u64::from(self.outputs.rows * self.outputs.columns)
    }

    #[inline(never)]
    fn run(&self, tasks: Tasks<'_>) -> Result<(), Halt> {
        let mut memory = LaneMemory::new();
        let mut strips = Strips::new(self.pass, &mut memory, self.lanes as usize, self.mode);
        for task in tasks {
            let outputs = self.outputs.tile(self.pass, task, [0; _]);
            if !self.pass.layer.header.serial_dims().is_empty() {
                strips.run(Section::Prologue, &outputs, None)?;
                self.fold_terms(&mut strips, &outputs)?;
            }
            strips.run(Section::Epilogue, &outputs, None)?;
        }
        Ok(())
    }
}
