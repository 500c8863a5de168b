//! Finds each task's rows and output, has it multiplied, and runs what is left of its epilogue.

use core::mem::MaybeUninit;

use super::channels::{self, WORDS_PER_COLUMN};
use super::finish::{self, Along, Output, Place};
use super::geometry::{MOST_COLUMNS, SUMS};
use super::memory::Aligned;
use super::tables::{self, RowTable, SPARE, row_views};
use super::tile::Block;
use super::walk::{NOTHING, Walk};
use crate::kernels::machine::Halt;
use crate::kernels::offsets;
use crate::kernels::strips::{CHUNK, LaneMemory, Mode, Scratch, Strips};
use crate::kernels::tasks::{Kernel, Tasks};
use crate::kernels::tile::{Tile, seek};
use crate::layer::{Dims, NO_VIEW};

/// The rows of a task.
pub struct Rows<'r> {
    /// Which batch and block they are, as one number.
    pub number: u32,
    pub batch: u32,
    first: u32,
    pub count: usize,
    /// Their offsets from the start of the batch, in each of the [`row_views`].
    pub tables: [&'r [i32]; 4],
}

/// What a thread needs for a layer that has no plan, or that is not finished in registers.
pub struct Memory {
    lanes: LaneMemory,
    sums: Aligned<[MaybeUninit<u32>; SUMS + 2 * CHUNK]>,
    channels: Aligned<[MaybeUninit<i32>; WORDS_PER_COLUMN * MOST_COLUMNS]>,
    sum_rows: RowTable,
    rows: [RowTable; 4],
}

/// A thread's [`Memory`] in use. What it holds serves the next task too, if that needs the same.
struct Worker<'w> {
    strips: Option<Strips<'w>>,
    /// The panel whose channels are in `channels`.
    channels_of: u32,
    channels: &'w mut [MaybeUninit<i32>],
    /// Where sums wait between blocks of terms, and for the epilogue.
    sums: &'w mut [u32],
    sum_rows: &'w mut RowTable,
    /// How many columns those offsets are for.
    sum_columns: usize,
}

impl<'w> Walk<'w> {
    /// Whether the tasks can do without [`Memory`].
    #[inline]
    pub(super) fn is_lean(&self) -> bool {
        self.packed.part(|plan| plan.rows[0]).is_some()
            && !self.geometry.keeps_sums
            && !self.needs_strips()
    }

    #[inline]
    fn needs_strips(&self) -> bool {
        let finish = &self.contraction.finish;
        finish.target == NO_VIEW
            || finish.rescales && self.packed.part(|plan| plan.channels).is_none()
    }

    #[inline(always)]
    pub(super) fn each_task(
        &self,
        tasks: Tasks<'_>,
        memory: Option<&mut Memory>,
        mut multiply: impl FnMut(&Rows<'_>, &Dims, &mut Block<'_>),
    ) -> Result<(), Halt> {
        let (pass, geometry) = (self.pass, self.geometry);
        let (mut worker, mut tables) = (None, None);
        if let Some(Memory { lanes, sums, channels, sum_rows, rows }) = memory {
            worker = Some(self.worker(lanes, &mut sums.0, &mut channels.0, sum_rows));
            tables = Some(rows);
        }
        let mut next = tasks.next();
        while let Some(task) = next {
            assert!(task < self.tasks());
            let rows = self.rows(task / geometry.panels, tables.as_deref_mut());
            let (mut position, first_task) = ([0; _], rows.number * geometry.panels);
            if geometry.batches > 1 {
                seek(&mut position, pass.sizes(), 0..geometry.row_dims().start, rows.batch);
            }
            while let Some(panel) =
                next.map(|it| it.wrapping_sub(first_task)).filter(|&it| it < geometry.panels)
            {
                let column = panel * geometry.panel_columns;
                position[geometry.column_dim()] = column;
                let columns = geometry.panel_columns.min(geometry.columns - column) as usize;
                let mut output = self.output(&rows, &position);
                if let Some(worker) = &mut worker {
                    worker.lend(self, &mut output, panel, columns)?;
                }
                let left = self.place(self.contraction.left.view, &position, rows.tables[0]);
                let mut block =
                    Block::new(&output, left, rows.count, columns, self.contraction.start);
                multiply(&rows, &position, &mut block);
                if let (NO_VIEW, Some(worker)) = (self.contraction.finish.target, &mut worker) {
                    worker.run_epilogue(self, &rows, position, columns)?;
                }
                next = tasks.next();
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn worker<'m>(
        &self,
        lanes: &'m mut LaneMemory,
        sums: &'m mut [MaybeUninit<u32>],
        channels: &'m mut [MaybeUninit<i32>],
        sum_rows: &'m mut RowTable,
    ) -> Worker<'m>
    where
        'w: 'm,
    {
        let (pass, geometry) = (self.pass, self.geometry);
        let sums =
            &mut sums[..if geometry.keeps_sums { geometry.padded_sums() + 2 * CHUNK } else { 0 }];
        sums.fill(MaybeUninit::new(0));
        let strips = self.needs_strips().then(|| {
            let rows =
                if self.contraction.finish.target == NO_VIEW { geometry.block_rows } else { 1 };
            let most = (rows * geometry.panel_columns).min(Scratch::most_lanes(pass.layer.header));
            Strips::new(pass, lanes, most as usize, Mode::Run)
        });
        // SAFETY: they were just written.
        let sums = unsafe { sums.assume_init_mut() };
        Worker { strips, channels_of: NOTHING, channels, sums, sum_rows, sum_columns: 0 }
    }

    /// The rows with this number, from the plan or else written into `memory`.
    #[inline(always)]
    fn rows<'r>(&'r self, number: u32, memory: Option<&'r mut [RowTable; 4]>) -> Rows<'r> {
        let geometry = self.geometry;
        let (batch, first) =
            (number / geometry.row_blocks, number % geometry.row_blocks * geometry.block_rows);
        let (end, mut tables) =
            (first + geometry.block_rows.min(geometry.rows - first), [&[][..]; 4]);
        match memory.filter(|_| self.packed.part(|plan| plan.rows[0]).is_none()) {
            Some(memory) => {
                for ((table, memory), view) in
                    tables.iter_mut().zip(memory).zip(row_views(self.contraction))
                {
                    *table = offsets::fill::<SPARE>(
                        memory,
                        self.pass,
                        view,
                        geometry.row_dims(),
                        first..end,
                    );
                }
            }
            None => {
                for (index, table) in tables.iter_mut().enumerate() {
                    *table = self
                        .packed
                        .part(|plan| plan.rows[index])
                        .map_or(&[], |all| &all[first as usize..]);
                }
            }
        }
        Rows { number, batch, first, count: (end - first) as usize, tables }
    }

    #[inline(always)]
    fn place(&self, view: u8, position: &Dims, rows: &[i32]) -> Place {
        let (view, geometry) = (self.pass.layer.view(view), self.geometry);
        Place {
            first: self.pass.address_in(view, position, geometry.outer_dims()),
            rows: rows.as_ptr(),
        }
    }

    /// Where the sums of the panel at `position` go, and what is done to them on the way. What comes
    /// from a thread's memory is still missing.
    #[inline(always)]
    fn output(&self, rows: &Rows<'_>, position: &Dims) -> Output {
        let (geometry, finish) = (self.geometry, self.contraction.finish);
        let nowhere = Place { first: core::ptr::null_mut(), rows: core::ptr::null() };
        let mut output = Output {
            finish,
            channels: core::ptr::null(),
            method: channels::method::UNSIGNED,
            addends: [None; 2],
            target: nowhere,
            stores_bytes: false,
            flip: 0,
            sums: nowhere,
        };
        if let Some(channels) = self.packed.part(|plan| plan.channels) {
            let column = position[geometry.column_dim()] as usize;
            output.channels = channels[column * WORDS_PER_COLUMN..].as_ptr().cast();
        }
        for (index, addend) in finish.addends.into_iter().enumerate() {
            if addend != NO_VIEW {
                let view = self.pass.layer.view(addend);
                let along = match view.is_dense(geometry.column_dim()) {
                    false => Along::Rows,
                    true if view.strides[geometry.row_dims()].iter().all(|&it| it == 0) => {
                        Along::Columns
                    }
                    true => Along::Both,
                };
                output.addends[index] =
                    Some((self.place(addend, position, rows.tables[2 + index]), along));
            }
        }
        if finish.target != NO_VIEW {
            output.target = self.place(finish.target, position, rows.tables[1]);
            if self.pass.layer.view(finish.target).size == 1 {
                (output.stores_bytes, (output.finish, output.flip)) =
                    (true, finish::for_bytes(finish));
            }
        }
        output
    }
}

impl Worker<'_> {
    /// Gives `output` the channels and the room for sums that it lacks.
    #[inline(never)]
    fn lend(
        &mut self,
        walk: &Walk<'_>,
        output: &mut Output,
        panel: u32,
        columns: usize,
    ) -> Result<(), Halt> {
        if let (true, Some(strips)) =
            (output.finish.rescales && output.channels.is_null(), &mut self.strips)
        {
            if core::mem::replace(&mut self.channels_of, panel) != panel {
                channels::prepare(walk.pass, walk.geometry, strips, panel, self.channels)?;
            }
            output.channels = self.channels.as_ptr().cast();
        }
        if walk.geometry.keeps_sums && core::mem::replace(&mut self.sum_columns, columns) != columns
        {
            // Rows past the last have room too, and need not repeat it.
            tables::fill_evenly(self.sum_rows, walk.geometry.padded_rows(), 4 * columns);
        }
        output.sums =
            Place { first: self.sums.as_mut_ptr().cast(), rows: self.sum_rows.as_ptr().cast() };
        if output.finish.target == NO_VIEW {
            output.target = output.sums;
        }
        Ok(())
    }

    /// Runs the steps that did not fit in registers on the sums.
    #[inline(always)]
    fn run_epilogue(
        &mut self,
        walk: &Walk<'_>,
        rows: &Rows<'_>,
        position: Dims,
        columns: usize,
    ) -> Result<(), Halt> {
        let row_dims = walk.geometry.row_dims();
        let tile = Tile { position, column_dim: row_dims.end, columns, row_dims, rows: rows.count };
        self.strips.as_mut().ok_or(Halt::Refused)?.run_on_sums(tile, rows.first, self.sums)
    }
}
