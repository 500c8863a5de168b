//! Moves a tile's elements between memory and lanes.
//!
//! A [`Block`] lies inside its operand, and each function checks the sizes of its elements and
//! lanes before it starts. Their `unsafe` blocks rest on those two facts.

#![allow(unsafe_code)]

use core::ops::Range;

use bytemuck::Pod;
use yuree_core::Fault;
use yuree_core::memory::Span;
use yuree_core::vm::isa::Op;

use super::lanes::{CHUNK, HALF, Lanes, Typed};
use super::tiling::Block;
use crate::linalg::{InstructionSet, array_of};

/// Calls `$function` with the element type and the lane type of a load instruction.
macro_rules! with_load_types {
    ($op:expr, $function:ident($($argument:expr),*)) => {
        match $op {
            Op::BufferLoadI8U => $function::<u8, u32>($($argument),*),
            Op::BufferLoadI8S => $function::<i8, i32>($($argument),*),
            Op::BufferLoadI16U => $function::<u16, u32>($($argument),*),
            Op::BufferLoadI16S => $function::<i16, i32>($($argument),*),
            Op::BufferLoadI32 | Op::BufferLoadF32 => $function::<u32, u32>($($argument),*),
            _ => $function::<u64, u64>($($argument),*),
        }
    };
}

#[inline(always)]
pub fn load(op: Op, block: Block<'_>, lanes: Lanes<'_>, instructions: InstructionSet) {
    instructions.vectorise(
        #[inline(always)]
        || with_load_types!(op, load_as(block.joined(), lanes)),
    );
}

#[inline(always)]
fn load_as<T: Pod, L: Pod + From<T>>(block: Block<'_>, lanes: Lanes<'_>) {
    let lanes = lanes.typed::<L>(block.len());
    let (stride, columns) = (block.column_stride(), block.columns());
    let dense = if stride == 0 || stride == size_of::<T>() as i64 { columns } else { 0 };
    for (from, first) in block.rows::<T>(false) {
        // SAFETY: see the top of the file.
        unsafe {
            let mut done = load_groups::<T, L, CHUNK>(from, stride == 0, (lanes, first), 0..dense);
            done = load_groups::<T, L, HALF>(from, stride == 0, (lanes, first), done..dense);
            for column in done..columns {
                let element = from.byte_offset(column as isize * stride as isize).read_unaligned();
                lanes.set(first + column, element.into());
            }
        }
    }
}

/// Loads the whole groups among `columns`, and gives the first column that is left.
#[inline(always)]
unsafe fn load_groups<T: Pod, L: Pod + From<T>, const N: usize>(
    from: *mut T,
    is_still: bool,
    (lanes, first): (Typed<'_, L>, usize),
    Range { mut start, end }: Range<usize>,
) -> usize {
    while N > 1 && start + N <= end {
        // SAFETY: the caller vouches for the columns and their lanes.
        unsafe {
            let elements = match is_still {
                true => [from.read_unaligned(); N],
                false => from.add(start).cast::<[T; N]>().read_unaligned(),
            };
            lanes.set_chunk::<N>(first + start, array_of(|it| elements[it].into()));
        }
        start += N;
    }
    start
}

#[inline(always)]
pub fn store(block: Block<'_>, lanes: Lanes<'_>, instructions: InstructionSet) {
    instructions.vectorise(
        #[inline(always)]
        || match block.element_size() {
            1 => store_as(block.joined(), lanes, |word: u32| word as u8),
            2 => store_as(block.joined(), lanes, |word: u32| word as u16),
            4 => store_as(block.joined(), lanes, |word: u32| word),
            _ => store_as(block.joined(), lanes, |wide: u64| wide),
        },
    );
}

#[inline(always)]
fn store_as<L: Pod, T: Pod>(block: Block<'_>, lanes: Lanes<'_>, narrow: impl Fn(L) -> T) {
    let lanes = lanes.typed::<L>(block.len());
    let (stride, columns) = (block.column_stride(), block.columns());
    let dense = if stride == size_of::<T>() as i64 { columns } else { 0 };
    for (to, first) in block.rows::<T>(true) {
        // SAFETY: see the top of the file.
        unsafe {
            let mut done = store_groups::<L, T, CHUNK>((lanes, first), to, 0..dense, &narrow);
            done = store_groups::<L, T, HALF>((lanes, first), to, done..dense, &narrow);
            for column in done..columns {
                let value = narrow(lanes.get(first + column));
                to.byte_offset(column as isize * stride as isize).write_unaligned(value);
            }
        }
    }
}

/// Stores the whole groups among `columns`, and gives the first column that is left.
#[inline(always)]
unsafe fn store_groups<L: Pod, T: Pod, const N: usize>(
    (lanes, first): (Typed<'_, L>, usize),
    to: *mut T,
    Range { mut start, end }: Range<usize>,
    narrow: &impl Fn(L) -> T,
) -> usize {
    while N > 1 && start + N <= end {
        // SAFETY: the caller vouches for the columns and their lanes.
        unsafe {
            let values: [L; N] = lanes.chunk(first + start);
            to.add(start).cast::<[T; N]>().write_unaligned(array_of(|it| narrow(values[it])));
        }
        start += N;
    }
    start
}

/// Puts a bare index into lanes.
pub fn count(block: Block<'_>, lanes: Lanes<'_>) {
    if lanes.is_wide() {
        count_as(block, lanes, |it| it)
    } else {
        count_as(block, lanes, |it| it as i32)
    }
}

fn count_as<L: Pod>(block: Block<'_>, lanes: Lanes<'_>, narrow: impl Fn(i64) -> L) {
    let (block, lanes) = (block.joined(), lanes.typed::<L>(block.len()));
    for (start, first) in block.row_offsets() {
        for column in 0..block.columns() {
            let value = start.wrapping_add(block.column_stride().wrapping_mul(column as i64));
            // SAFETY: see the top of the file.
            unsafe { lanes.set(first + column, narrow(value)) };
        }
    }
}

pub fn gather(
    op: Op,
    source: Span<'_>,
    indices: Lanes<'_>,
    lanes: Lanes<'_>,
    count: usize,
) -> Result<(), Fault> {
    with_load_types!(op, gather_as(source, indices, lanes, count))
}

fn gather_as<T: Pod, L: Pod + From<T>>(
    source: Span<'_>,
    indices: Lanes<'_>,
    lanes: Lanes<'_>,
    count: usize,
) -> Result<(), Fault> {
    let (indices, lanes) = (indices.typed(count), lanes.typed::<L>(count));
    for lane in 0..count {
        // SAFETY: this lane was checked.
        unsafe { lanes.set(lane, source.get::<T>(indices.get(lane))?.into()) };
    }
    Ok(())
}
