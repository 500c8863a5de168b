//! Contractions, in tiles of sums that stay in registers until they are finished.
//!
//! A task is a block of rows and a panel of columns. Rows and terms are found through tables of
//! offsets, so a convolution is a matrix product like any other. This walk is compiled once; `pack`,
//! `tile`, `dot` and `finish` are compiled for each instruction set.

#![allow(unsafe_code)]

/// A loop of up to six steps whose arrays stay in registers even in a build for size.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {{
        const { assert!($count <= 6) };
        unrolled!($index in $count => $body, 0 1 2 3 4 5);
    }};
    ($index:ident in $count:expr => $body:expr, $($step:literal)*) => {$(
        if const { $step < $count } {
            let $index: usize = const { $step % $count };
            $body;
        }
    )*};
}

mod channels;
mod dot;
mod finish;
mod geometry;
mod pack;
#[cfg(feature = "lifted")]
mod packing;
mod tile;
mod words;

use core::mem::MaybeUninit;

use finish::{Output, Place};
use geometry::{Geometry, MOST_COLUMNS, MOST_ROWS, PANEL_BYTES, ROW_BYTES, SUMS, TILE_ROWS};
use pack::Terms;
#[cfg(feature = "lifted")]
pub use packing::Packing;
use tile::{Block, Left};
use words::Encoding;

use super::Halt;
use super::pass::Pass;
use super::strips::{CHUNK, LaneMemory, Lanes, Mode, Scratch, Strips};
use super::tasks::{Kernel, Tasks};
use super::tile::{Runs, Tile, seek};
use crate::layer::{Contraction, Dims, Form, NO_VIEW, Section, View};

/// What was worked out ahead from a contraction's constants. Either may be empty.
#[derive(Clone, Copy, Default)]
pub struct Packed<'p> {
    pub weights: &'p [u8],
    pub channels: &'p [u8],
}

pub struct Walk<'w> {
    pass: &'w Pass<'w>,
    contraction: &'w Contraction,
    geometry: Geometry,
    packed: Packed<'w>,
}

#[cfg_attr(not(bare), repr(align(64)))]
struct Aligned<T>(T);

/// An offset for each row of a block. Those of the last fill up its tile.
type RowTable = [MaybeUninit<i32>; MOST_ROWS + TILE_ROWS];

/// The rows of a task.
struct Rows {
    /// Which batch and block they are, as one number.
    number: u32,
    batch: u32,
    first: u32,
    count: usize,
    /// Of the first row and the first column.
    position: Dims,
    left: RowTable,
    target: RowTable,
    addends: [RowTable; 2],
}

/// One thread's memory. What it holds is used again by the next task, if that needs the same.
struct Worker<'w> {
    walk: &'w Walk<'w>,
    rows: Rows,
    strips: Option<Strips<'w>>,
    /// The panel whose channels are in `channels`.
    channels_of: u32,
    channels: &'w mut [MaybeUninit<u32>; channels::WORDS_PER_COLUMN * MOST_COLUMNS],
    /// Where sums wait between blocks of terms, and for the epilogue.
    sums: &'w mut [u32],
    sum_rows: RowTable,
}

/// The factors as the tiles read them, and which they are.
struct Staging {
    terms: Terms,
    rows_of: u32,
    row_offsets: RowTable,
    rows: Aligned<[MaybeUninit<u8>; ROW_BYTES]>,
    panel_of: u32,
    panel: Aligned<[MaybeUninit<u8>; PANEL_BYTES]>,
}

const NOTHING: u32 = u32::MAX;

impl<'w> Walk<'w> {
    #[inline]
    pub fn new(pass: &'w Pass<'w>, packed: Packed<'w>) -> Self {
        let geometry = Geometry::new(pass, !packed.weights.is_empty());
        assert!(
            packed.weights.is_empty() || packed.weights.len() as u64 == geometry.packed_bytes(pass)
        );
        assert!(packed.channels.is_empty() || packed.channels.len() == geometry.channel_bytes());
        Self { pass, contraction: &pass.layer.header.contraction, geometry, packed }
    }

    fn view(&self, view: u8) -> Option<&'w View> {
        (view != NO_VIEW).then(|| self.pass.layer.view(view))
    }

    /// Makes `rows` those with this number.
    #[inline]
    fn find_rows(&self, rows: &mut Rows, number: u32) {
        let (pass, geometry, finish) = (self.pass, &self.geometry, &self.contraction.finish);
        (rows.number, rows.batch) = (number, number / geometry.row_blocks);
        rows.first = number % geometry.row_blocks * geometry.block_rows;
        rows.count = geometry.block_rows.min(geometry.rows - rows.first) as usize;
        rows.position = [0; _];
        seek(&mut rows.position, pass.sizes(), 0..geometry.row_dims.start, rows.batch);
        seek(&mut rows.position, pass.sizes(), geometry.row_dims.clone(), rows.first);
        let [first, second] = &mut rows.addends;
        let views =
            [self.contraction.left.view, finish.target, finish.addends[0], finish.addends[1]];
        for (view, table) in
            views.into_iter().zip([&mut rows.left, &mut rows.target, first, second])
        {
            if let Some(view) = self.view(view) {
                let runs = Runs::new(
                    pass.sizes(),
                    &view.strides,
                    geometry.row_dims.clone(),
                    rows.position,
                    rows.count,
                );
                let last = pack::fill_offsets(table, runs);
                table[rows.count..][..TILE_ROWS].fill(MaybeUninit::new(last));
            }
        }
    }

    #[inline(always)]
    fn each_task(
        &self,
        tasks: Tasks<'_>,
        mut multiply: impl FnMut(&Worker<'_>, &mut Block<'_>, u32, &Dims),
    ) -> Result<(), Halt> {
        let (pass, geometry, finish) = (self.pass, &self.geometry, &self.contraction.finish);
        let (mut lanes, mut sums, mut channels) = (
            LaneMemory::new(),
            Aligned([MaybeUninit::uninit(); SUMS + 2 * CHUNK]),
            Aligned([MaybeUninit::uninit(); _]),
        );
        let elements = geometry.block_rows as usize * geometry.panel_columns as usize;
        let sums =
            &mut sums.0[..if geometry.keeps_sums { geometry.padded_sums() + 2 * CHUNK } else { 0 }];
        sums.fill(MaybeUninit::new(0));
        let needs_strips =
            finish.target == NO_VIEW || finish.rescales && self.packed.channels.is_empty();
        let strips = needs_strips.then(|| {
            let most =
                if finish.target == NO_VIEW { elements } else { geometry.panel_columns as usize };
            Strips::new(
                pass,
                &mut lanes,
                most.min(Scratch::most_lanes(pass.layer.header) as usize),
                Mode::Run,
            )
        });
        let table = || [MaybeUninit::uninit(); _];
        let mut worker = Worker {
            walk: self,
            rows: Rows {
                number: NOTHING,
                batch: 0,
                first: 0,
                count: 0,
                position: [0; _],
                left: table(),
                target: table(),
                addends: [table(), table()],
            },
            strips,
            channels_of: NOTHING,
            channels: &mut channels.0,
            // SAFETY: they were just written.
            sums: unsafe { sums.assume_init_mut() },
            sum_rows: table(),
        };
        for task in tasks {
            assert!(task < self.tasks());
            let (number, panel) = (task / geometry.panels, task % geometry.panels);
            if number != worker.rows.number {
                self.find_rows(&mut worker.rows, number);
            }
            let (mut position, column) = (worker.rows.position, panel * geometry.panel_columns);
            position[geometry.row_dims.end] = column;
            let columns = geometry.panel_columns.min(geometry.columns - column) as usize;
            let output = worker.output(panel, &position, columns)?;
            let left = pass.layer.view(self.contraction.left.view);
            let left = Place {
                first: pass.address(left, &position),
                rows: worker.rows.left.as_ptr().cast(),
            };
            let mut block =
                Block::new(&output, left, worker.rows.count, columns, self.contraction.start);
            multiply(&worker, &mut block, panel, &position);
            if finish.target == NO_VIEW {
                worker.run_epilogue(position, columns)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn run_dots(&self, tasks: Tasks<'_>) -> Result<(), Halt> {
        let right = self.pass.layer.view(self.contraction.right.view);
        self.each_task(tasks, |_, block, _, position| {
            block.right = self.pass.address(right, position);
            block.right_stride = right.strides[self.geometry.row_dims.end] as isize;
            block.words = self.geometry.terms as usize;
            // SAFETY: the block is part of the layer, whose terms are dense and fill a vector.
            unsafe { dot::run(self.geometry.instructions, self.contraction, block) };
        })
    }

    #[inline(never)]
    fn run_tiles(&self, tasks: Tasks<'_>) -> Result<(), Halt> {
        let mut staging = Staging {
            terms: Terms::new(),
            rows_of: NOTHING,
            row_offsets: [MaybeUninit::uninit(); _],
            rows: Aligned([MaybeUninit::uninit(); _]),
            panel_of: NOTHING,
            panel: Aligned([MaybeUninit::uninit(); _]),
        };
        let Geometry { terms, block_terms, .. } = self.geometry;
        self.each_task(tasks, |worker, block, panel, position| {
            let left = block.left;
            for first in (0..terms).step_by(block_terms as usize) {
                if staging.terms.seek(
                    self.pass,
                    self.contraction,
                    first,
                    block_terms.min(terms - first),
                ) {
                    (staging.rows_of, staging.panel_of) = (NOTHING, NOTHING);
                }
                (block.left, block.resumes, block.finishes) =
                    (left, first != 0, terms - first <= block_terms);
                block.terms = staging.terms.left.as_ptr().cast();
                block.words = staging.terms.count.div_ceil(self.geometry.encoding.group());
                // SAFETY: the block and the terms are part of the layer.
                unsafe {
                    let left = self.stage_left(&mut staging, &worker.rows, block);
                    self.stage_right(
                        &mut staging,
                        worker.rows.batch * self.geometry.panels + panel,
                        position,
                        block,
                    );
                    tile::run(self.geometry.instructions, left, block);
                }
            }
        })
    }

    /// Packs the rows if they are bytes, and says how the tiles are to read them.
    #[inline(always)]
    unsafe fn stage_left(&self, staging: &mut Staging, rows: &Rows, block: &mut Block<'_>) -> Left {
        let (geometry, factor) = (&self.geometry, self.contraction.left);
        let view = self.pass.layer.view(factor.view);
        match (self.contraction.form, geometry.encoding) {
            (Form::Depthwise, encoding) => {
                let stride = view.strides[geometry.row_dims.end] as isize;
                let spare =
                    (block.columns.next_multiple_of(geometry.width) - block.columns) as isize;
                // A vector may be read past the last column, as long as that is still in the view.
                let reach = || {
                    // SAFETY: the tables hold so many offsets.
                    let offsets = unsafe {
                        [
                            rows.left[..rows.count].assume_init_ref(),
                            staging.terms.left[..staging.terms.count].assume_init_ref(),
                        ]
                    };
                    let furthest = offsets
                        .iter()
                        .map(|it| it.iter().copied().max().unwrap_or(0) as isize)
                        .sum::<isize>();
                    let last = furthest + (block.columns as isize + spare - 1) * stride;
                    block.left.first.addr().wrapping_add_signed(last) + usize::from(view.size)
                };
                let fits = spare == 0 || stride > 0 && reach() <= geometry.left_end;
                match fits && view.is_dense(geometry.row_dims.end) && factor.is_plain() {
                    true => Left::Dense(encoding),
                    false => Left::Strided(encoding, tile::Strided { factor, stride, fits }),
                }
            }
            (_, Encoding::Floats) => Left::Floats,
            (_, encoding) => {
                if core::mem::replace(&mut staging.rows_of, rows.number) != rows.number {
                    let stride = geometry.row_stride as usize;
                    let to = &mut staging.rows.0[..rows.count * stride];
                    for (row, offset) in
                        staging.row_offsets[..rows.count + TILE_ROWS].iter_mut().enumerate()
                    {
                        offset.write((row.min(rows.count - 1) * stride) as i32);
                    }
                    let from =
                        pack::Source { factor, first: block.left.first, end: geometry.left_end };
                    // SAFETY: the caller's promise.
                    unsafe {
                        pack::rows(
                            geometry,
                            from,
                            rows.left[..rows.count].assume_init_ref(),
                            &staging.terms,
                            to,
                        )
                    };
                }
                block.left = Place {
                    first: staging.rows.0.as_mut_ptr().cast(),
                    rows: staging.row_offsets.as_ptr().cast(),
                };
                Left::Packed(encoding)
            }
        }
    }

    /// Finds the panel with this number, or packs it.
    #[inline(always)]
    unsafe fn stage_right(
        &self,
        staging: &mut Staging,
        number: u32,
        position: &Dims,
        block: &mut Block<'_>,
    ) {
        let geometry = &self.geometry;
        block.right_stride = geometry.panel_columns as isize * 4;
        if !self.packed.weights.is_empty() {
            block.right =
                self.packed.weights[geometry.packed_offset(number, staging.terms.first)..].as_ptr();
        } else if geometry.reads_in_place && block.columns.is_multiple_of(geometry.width) {
            let view = self.pass.layer.view(self.contraction.right.view);
            block.right_stride = view.strides[geometry.row_dims.end + 1] as isize;
            block.right = self
                .pass
                .address(view, position)
                .wrapping_offset(staging.terms.first as isize * block.right_stride);
        } else {
            if core::mem::replace(&mut staging.panel_of, number) != number {
                // SAFETY: the caller's promise.
                unsafe {
                    pack::panel(self.pass, geometry, position, &staging.terms, &mut staging.panel.0)
                };
            }
            block.right = staging.panel.0.as_ptr().cast();
        }
    }
}

impl Kernel for Walk<'_> {
    #[inline]
    fn tasks(&self) -> u32 {
        self.geometry.batches * self.geometry.row_blocks * self.geometry.panels
    }

    fn operations(&self) -> u64 {
        let Geometry { block_rows, panel_columns, columns, terms, .. } = self.geometry;
        let each = u64::from(terms) + self.pass.layer.steps.len() as u64;
        each * u64::from(block_rows * panel_columns.min(columns))
    }

    fn run(&self, tasks: Tasks<'_>) -> Result<(), Halt> {
        if self.contraction.form == Form::Dot {
            self.run_dots(tasks)
        } else {
            self.run_tiles(tasks)
        }
    }
}

impl Worker<'_> {
    /// Where the sums of the panel at `position` go, and what is done to them on the way.
    #[inline(always)]
    fn output(&mut self, panel: u32, position: &Dims, columns: usize) -> Result<Output, Halt> {
        let Walk { pass, geometry, packed, contraction } = self.walk;
        let (finish, column_dim) = (contraction.finish, geometry.row_dims.end);
        let channels = match (finish.rescales, &mut self.strips) {
            (true, Some(strips)) if packed.channels.is_empty() => {
                if core::mem::replace(&mut self.channels_of, panel) != panel {
                    channels::prepare(pass, geometry, strips, panel, &mut self.channels[..])?;
                }
                self.channels.as_ptr().cast()
            }
            (true, _) => packed.channels
                [position[column_dim] as usize * channels::WORDS_PER_COLUMN * 4..]
                .as_ptr(),
            (false, _) => core::ptr::null(),
        };
        if geometry.keeps_sums {
            for (row, offset) in self.sum_rows[..self.rows.count + TILE_ROWS].iter_mut().enumerate()
            {
                offset.write((row * columns * 4) as i32);
            }
        }
        let sums =
            Place { first: self.sums.as_mut_ptr().cast(), rows: self.sum_rows.as_ptr().cast() };
        let place = |view: &View, rows: &RowTable| Place {
            first: pass.address(view, position),
            rows: rows.as_ptr().cast(),
        };
        let target = self.walk.view(finish.target);
        let addend = |index: usize| {
            let view = self.walk.view(finish.addends[index])?;
            Some((place(view, &self.rows.addends[index]), view.is_dense(column_dim)))
        };
        Ok(Output {
            finish,
            channels,
            addends: [addend(0), addend(1)],
            target: target.map_or(sums, |view| place(view, &self.rows.target)),
            stores_bytes: target.is_some_and(|view| view.size == 1),
            sums,
        })
    }

    /// Runs the steps that did not fit in registers on the sums, a few rows at a time.
    #[inline(never)]
    fn run_epilogue(&mut self, position: Dims, columns: usize) -> Result<(), Halt> {
        let (pass, row_dims) = (self.walk.pass, self.walk.geometry.row_dims.clone());
        let strips = self.strips.as_mut().ok_or(Halt::Refused)?;
        let step = Scratch::most_lanes(pass.layer.header) as usize / columns;
        let mut tile = Tile { position, column_dim: row_dims.end, columns, row_dims, rows: 0 };
        for row in (0..self.rows.count).step_by(step) {
            seek(
                &mut tile.position,
                pass.sizes(),
                tile.row_dims.clone(),
                self.rows.first + row as u32,
            );
            tile.rows = step.min(self.rows.count - row);
            let sums = Lanes::of_words(&mut self.sums[row * columns..][..tile.lanes() + 2 * CHUNK]);
            strips.run(Section::Epilogue, &tile, Some(sums))?;
        }
        Ok(())
    }
}

/// Reads a value at any alignment.
#[inline(always)]
unsafe fn read<T: bytemuck::Pod>(from: *const u8) -> T {
    // SAFETY: the caller vouches for the bytes.
    unsafe { from.cast::<T>().read_unaligned() }
}

#[inline(always)]
unsafe fn write<T: bytemuck::Pod>(to: *mut u8, value: T) {
    // SAFETY: the caller vouches for the bytes.
    unsafe { to.cast::<T>().write_unaligned(value) }
}
