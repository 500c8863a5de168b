//! Fills, and copies in any layout, transposes included.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::machine::Halt;
use super::pass::Pass;
use super::simd::{Job, Simd};
use super::tasks::{Kernel, Tasks};
use super::tile::{Tile, Tiling};
use crate::layer::{Operation, Usage, View};

/// The most elements in one task.
const PIECE: u32 = if cfg!(bare) { 1024 } else { 8192 };
/// A transpose takes at least this many rows at a time, so that it uses all of each line it reads.
const BAND: u32 = 32;

/// A layer of two steps: a constant or a load, and a store of it.
pub struct Move<'m> {
    pass: &'m Pass<'m>,
    tiling: Tiling,
}

/// Rows of elements, and where they go.
#[derive(Clone, Copy)]
struct Block {
    from: *const u8,
    to: *mut u8,
    rows: usize,
    columns: usize,
    /// Of the source, then of the target.
    row_strides: [isize; 2],
    column_strides: [isize; 2],
}

impl<'m> Move<'m> {
    pub fn new(pass: &'m Pass<'m>) -> Self {
        let column = pass.layer.header.parallel_dims().end - 1;
        let is_strided = |view: &View| view.strides[column] > view.size.into();
        let transposes =
            pass.layer.views.iter().any(is_strided) && !pass.checked.verdict().is_ordered;
        let tiling = match transposes {
            true => {
                let columns = pass.sizes()[column].min(PIECE / BAND);
                Tiling::with_size(pass, 0..column, column, PIECE / columns, columns)
            }
            false => Tiling::new(pass, 0..column, column, PIECE),
        };
        Self { pass, tiling }
    }

    /// `source` gives an address, and is read with the strides of its view if it has one.
    fn move_tile(&self, tile: &Tile, (from, source): (*const u8, &View), target: &View) {
        let (pass, to) = (self.pass, self.pass.address(target, &tile.position));
        let (reads, writes) = (tile.runs(pass, &source.strides), tile.runs(pass, &target.strides));
        let row_strides = [reads.stride, writes.stride];
        let column_strides = [source, target].map(|view| view.strides[tile.column_dim] as isize);
        for ((read, rows), (written, _)) in reads.zip(writes) {
            let (from, to) =
                (from.wrapping_offset(read as isize), to.wrapping_offset(written as isize));
            let block =
                Block { from, to, rows, columns: tile.columns, row_strides, column_strides };
            let may_transpose = !cfg!(bare) && !pass.checked.verdict().is_ordered;
            // SAFETY: the block is part of the tile, in views of this size that allow the accesses.
            unsafe {
                match target.size {
                    4 if may_transpose && row_strides[0] == 4 && column_strides[1] == 4 => {
                        pass.instructions.for_lanes(rows.min(tile.columns)).run(Transpose(block))
                    }
                    1 => block.copy::<u8>(may_transpose),
                    2 => block.copy::<u16>(may_transpose),
                    4 => block.copy::<u32>(may_transpose),
                    _ => block.copy::<u64>(may_transpose),
                }
            }
        }
    }
}

impl Kernel for Move<'_> {
    fn tasks(&self) -> u32 {
        self.tiling.count()
    }

    fn operations(&self) -> u64 {
        (self.tiling.rows * self.tiling.columns).into()
    }

    fn run(&self, tasks: Tasks<'_>) -> Result<(), Halt> {
        let (pass, layer) = (self.pass, self.pass.layer);
        let [value, store] = layer.steps else { return Err(Halt::Refused) };
        let target = layer.view(store.view().ok_or(Halt::Refused)?);
        let bits = value.constant().unwrap_or(0).to_le_bytes();
        let source = match value.operation() {
            Operation::Load { view, .. } => *layer.view(view),
            _ => View::new(0, target.size, Usage::Read, 0, [0; _]),
        };
        assert!(target.usage == Usage::Write && source.usage.reads() && source.size == target.size);
        for task in tasks {
            let tile = self.tiling.tile(pass, task, [0; _]);
            let from = match value.operation() {
                Operation::Load { .. } => pass.address(&source, &tile.position),
                _ => bits.as_ptr(),
            };
            self.move_tile(&tile, (from, &source), target);
        }
        Ok(())
    }
}

impl Block {
    /// The caller vouches for the elements, which are `T`s.
    #[inline(never)]
    unsafe fn copy<T: Pod>(mut self, may_transpose: bool) {
        let size = size_of::<T>() as isize;
        if may_transpose && self.column_strides != [size; 2] && self.rows > 4 * self.columns {
            (self.rows, self.columns) = (self.columns, self.rows);
            core::mem::swap(&mut self.row_strides, &mut self.column_strides);
        }
        for row in 0..self.rows {
            let Self { from, to, columns, .. } = self.starting_at(row, 0);
            let (from, to) = (from.cast::<T>(), to.cast::<T>());
            // SAFETY: the caller's promise.
            unsafe {
                match self.column_strides {
                    strides if strides == [size; 2] => {
                        to.cast::<u8>().copy_from(from.cast(), columns * size_of::<T>())
                    }
                    [0, stride] if stride == size => {
                        let value = from.read_unaligned();
                        (0..columns).for_each(|column| to.add(column).write_unaligned(value));
                    }
                    [read, written] => {
                        for column in 0..columns as isize {
                            let value = from.byte_offset(column * read).read_unaligned();
                            to.byte_offset(column * written).write_unaligned(value);
                        }
                    }
                }
            }
        }
    }

    /// The block without its first rows and columns.
    #[inline(always)]
    fn starting_at(self, row: usize, column: usize) -> Self {
        let offset = |end: usize| {
            let down = (row as isize).wrapping_mul(self.row_strides[end]);
            down.wrapping_add((column as isize).wrapping_mul(self.column_strides[end]))
        };
        let (from, to) = (self.from.wrapping_offset(offset(0)), self.to.wrapping_offset(offset(1)));
        Self { from, to, rows: self.rows - row, columns: self.columns - column, ..self }
    }
}

/// A block of words, dense down the source's columns and along the target's rows, which may be moved.
struct Transpose(Block);

impl Job for Transpose {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let block = self.0;
        let (rows, columns) =
            (block.rows / S::WIDTH * S::WIDTH, block.columns / S::WIDTH * S::WIDTH);
        // SAFETY: each square, and what is left beside and below them, is part of the block.
        unsafe {
            for row in (0..rows).step_by(S::WIDTH) {
                for column in (0..columns).step_by(S::WIDTH) {
                    let (corner, mut square) =
                        (block.starting_at(row, column), S::Square::zeroed());
                    for (line, vector) in square.as_mut().iter_mut().enumerate() {
                        *vector =
                            corner.starting_at(0, line).from.cast::<S::Vector>().read_unaligned();
                    }
                    for (line, &vector) in simd.transpose(square).as_ref().iter().enumerate() {
                        corner.starting_at(line, 0).to.cast::<S::Vector>().write_unaligned(vector);
                    }
                }
            }
            Block { rows, ..block.starting_at(0, columns) }.copy_unless_empty();
            block.starting_at(rows, 0).copy_unless_empty();
        }
    }
}

impl Block {
    #[inline(always)]
    unsafe fn copy_unless_empty(self) {
        if self.rows != 0 && self.columns != 0 {
            // SAFETY: the caller vouches for the words.
            unsafe { self.copy::<u32>(true) }
        }
    }
}
