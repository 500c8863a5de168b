//! Cuts a nest's iterations into tiles of rows and columns, each of which fills one strip.

use crate::linalg::{Dim, MOST_DIMS, Operand, Space};

/// Rows up to this many strips long are done a band of columns at a time, which keeps values that
/// depend only on the column. Longer rows are done in the order of memory.
const MOST_BANDS: usize = 8;
/// With fewer lanes than this, dispatch costs more than the arithmetic.
const FEW_LANES: usize = 8;
/// Stands for every loop, and for values that depend on none.
pub const EVERYTHING: u16 = u16::MAX;

/// A dimension, walked in steps of one tile.
#[derive(Clone, Copy)]
struct Level {
    dim: Dim,
    step: usize,
    position: usize,
}

impl Level {
    fn new(dim: Dim, step: usize) -> Self {
        Self { dim, step: step.min(dim.size), position: 0 }
    }

    #[inline(always)]
    fn length(&self) -> usize {
        self.step.min(self.dim.size - self.position)
    }
}

/// A position among the tiles of a space. The tile there lies wholly inside the space.
pub struct Tiling<'t, 's> {
    space: &'t Space<'s>,
    /// Outermost first.
    levels: heapless::Vec<Level, { MOST_DIMS + 2 }>,
    row_level: usize,
    column_level: usize,
    rows: usize,
    columns: usize,
}

/// Where a tile's elements of one operand are.
#[derive(Clone, Copy)]
pub struct Block<'t> {
    operand: &'t Operand,
    offset: i64,
    rows: usize,
    columns: usize,
    row_stride: i64,
    column_stride: i64,
}

impl<'t, 's> Tiling<'t, 's> {
    /// Tiles over the two fastest parallel dimensions. Serial ones are walked inside each tile.
    pub fn across_outputs(space: &'t Space<'s>, lanes: usize) -> Self {
        let (columns, others) = split_last(space.parallel_dims());
        let (rows, outer) = split_last(others);
        let (columns, rows) = Self::tile(columns, rows, lanes);
        let mut levels: heapless::Vec<_, _> = singly(outer).chain([rows, columns]).collect();
        let (mut row_level, mut column_level) = (outer.len(), outer.len() + 1);
        if columns.dim.size <= MOST_BANDS * lanes {
            levels.rotate_right(1);
            (row_level, column_level) = (column_level, 0);
        }
        levels.extend(singly(space.serial_dims()));
        Self { space, levels, row_level, column_level, rows: rows.step, columns: columns.step }
    }

    /// Tiles whose rows are accumulators, and whose columns are the innermost serial dimension.
    fn along_terms(space: &'t Space<'s>, lanes: usize) -> Self {
        let (columns, serial) = split_last(space.serial_dims());
        let (rows, outer) = split_last(space.parallel_dims());
        let (columns, rows) = Self::tile(columns, rows, lanes);
        let levels: heapless::Vec<_, _> =
            singly(outer).chain([rows]).chain(singly(serial)).chain([columns]).collect();
        let (row_level, column_level) = (outer.len(), levels.len() - 1);
        Self { space, levels, row_level, column_level, rows: rows.step, columns: columns.step }
    }

    /// Tiles whose columns are accumulators, and whose rows are the innermost serial dimension.
    fn over_terms(space: &'t Space<'s>, lanes: usize) -> Self {
        let (rows, serial) = split_last(space.serial_dims());
        let (columns, outer) = split_last(space.parallel_dims());
        let (columns, rows) = Self::tile(columns, rows, lanes);
        let levels: heapless::Vec<_, _> =
            singly(outer).chain([columns]).chain(singly(serial)).chain([rows]).collect();
        let (row_level, column_level) = (levels.len() - 1, outer.len());
        Self { space, levels, row_level, column_level, rows: rows.step, columns: columns.step }
    }

    /// Tiles that hold several terms of each accumulator, if a fold runs better so.
    pub fn for_fold(space: &'t Space<'s>, lanes: usize) -> Option<Self> {
        let terms = split_last(space.serial_dims()).0;
        let (outputs, others) = split_last(space.parallel_dims());
        let is_dense = |it: &Operand, dim: Dim| dim.stride(it.offset()) == it.size() as i64;
        let suits_terms =
            |it: &Operand| it.size() != 0 && is_dense(it, terms) && !is_dense(it, outputs);
        if terms.size >= FEW_LANES
            && (outputs.size < FEW_LANES || space.operands().iter().any(suits_terms))
        {
            return Some(Self::along_terms(space, lanes));
        }
        // A global pool has too few accumulators to fill a strip.
        let fills_more = terms.size.min(lanes / outputs.size) > split_last(others).0.size;
        (!cfg!(bare) && fills_more).then(|| Self::over_terms(space, lanes))
    }

    /// Only a tile of whole rows has several, so a short tile is a prefix of a full one's lanes.
    fn tile(columns: Dim, rows: Dim, lanes: usize) -> (Level, Level) {
        (Level::new(columns, lanes), Level::new(rows, (lanes / columns.size).max(1)))
    }

    pub fn most_lanes(&self) -> usize {
        self.levels[self.row_level].step * self.levels[self.column_level].step
    }

    /// A bit for each loop that moves within a tile.
    pub fn loops_inside(&self) -> u8 {
        let inside = self.levels.iter().filter(|level| level.step > 1);
        inside.fold(0, |loops, level| loops | level.dim.loops)
    }

    pub fn tile_count(&self) -> u64 {
        self.levels.iter().map(|level| level.dim.size.div_ceil(level.step) as u64).product()
    }

    pub fn seek(&mut self, mut tile: u64) {
        for level in self.levels.iter_mut().rev() {
            if tile == 0 {
                break;
            }
            let count = level.dim.size.div_ceil(level.step) as u64;
            (level.position, tile) = ((tile % count) as usize * level.step, tile / count);
        }
        self.measure();
    }

    /// Moves to the next tile, and gives a bit for each loop that has moved.
    #[inline(always)]
    pub fn advance(&mut self) -> u16 {
        let (mut moved, lanes) = (0, self.lanes());
        for level in self.levels.iter_mut().rev().filter(|level| level.step < level.dim.size) {
            moved |= u16::from(level.dim.loops);
            level.position += level.step;
            if level.position < level.dim.size {
                break;
            }
            level.position = 0;
        }
        self.measure();
        // What was computed for a short tile does not fill a longer one.
        if self.lanes() > lanes { EVERYTHING } else { moved }
    }

    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.rows * self.columns
    }

    #[inline(always)]
    pub fn block(&self, operand: u8) -> Block<'t> {
        let operand = &self.space.operands()[usize::from(operand)];
        let stride = |level: &Level| level.dim.stride(operand.offset());
        let steps =
            self.levels.iter().map(|level| stride(level).wrapping_mul(level.position as i64));
        Block {
            operand,
            offset: steps.fold(operand.offset().base, i64::wrapping_add),
            rows: self.rows,
            columns: self.columns,
            row_stride: stride(&self.levels[self.row_level]),
            column_stride: stride(&self.levels[self.column_level]),
        }
    }

    #[inline(always)]
    fn measure(&mut self) {
        self.rows = self.levels[self.row_level].length();
        self.columns = self.levels[self.column_level].length();
    }
}

impl Block<'_> {
    /// The same elements as one row, if each row carries on from the one before.
    #[inline(always)]
    pub fn joined(self) -> Self {
        if self.row_stride != self.column_stride.wrapping_mul(self.columns as i64) {
            return self;
        }
        Self { rows: 1, columns: self.rows * self.columns, ..self }
    }

    /// The first element, `count` times over.
    #[inline(always)]
    pub fn first_repeated(self, count: usize) -> Self {
        Self { rows: 1, columns: count, row_stride: 0, column_stride: 0, ..self }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.rows * self.columns
    }

    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn column_stride(&self) -> i64 {
        self.column_stride
    }

    #[inline(always)]
    pub fn element_size(&self) -> usize {
        self.operand.size()
    }

    /// The offset of each row's first element, with that element's lane.
    #[inline(always)]
    pub fn row_offsets(self) -> impl Iterator<Item = (i64, usize)> {
        let offset = move |row| self.offset.wrapping_add(self.row_stride.wrapping_mul(row as i64));
        (0..self.rows).map(move |row| (offset(row), row * self.columns))
    }

    /// Each row's first element, with its lane. Panics unless the elements are `T`s that allow the use.
    #[inline(always)]
    pub fn rows<T>(self, writes: bool) -> impl Iterator<Item = (*mut T, usize)> {
        assert!(self.operand.size() == size_of::<T>() && (self.operand.is_written() || !writes));
        let start = self.operand.start();
        self.row_offsets()
            .map(move |(offset, lane)| (start.wrapping_offset(offset as isize).cast(), lane))
    }
}

fn split_last(dims: &[Dim]) -> (Dim, &[Dim]) {
    dims.split_last().map_or((Dim::SINGLE, dims), |(&last, rest)| (last, rest))
}

fn singly(dims: &[Dim]) -> impl Iterator<Item = Level> {
    dims.iter().map(|&dim| Level::new(dim, 1))
}
