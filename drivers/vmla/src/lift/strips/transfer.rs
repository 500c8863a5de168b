//! Moves a tile's elements between memory and lanes.
//!
//! A [`Block`] lies inside its operand, and each function checks the sizes of its elements and
//! lanes before it starts. Their `unsafe` blocks rest on those two facts.

#![allow(unsafe_code)]

use bytemuck::Pod;
use yuree_core::Fault;
use yuree_core::memory::Span;
use yuree_core::vm::isa::Op;

use super::lanes::{Lanes, array_of};
use super::tiling::Block;
use crate::linalg::InstructionSet;

/// Dense rows go in groups of this many elements.
const GROUP: usize = 8;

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
    let grouped = if stride == 0 || stride == size_of::<T>() as i64 { columns / GROUP } else { 0 };
    for (from, first) in block.rows::<T>(false) {
        // SAFETY: see the top of the file.
        unsafe {
            for group in 0..grouped {
                let elements = match stride {
                    0 => [from.read_unaligned(); GROUP],
                    _ => from.cast::<[T; GROUP]>().add(group).read_unaligned(),
                };
                lanes.set_chunk::<GROUP>(first + group * GROUP, array_of(|it| elements[it].into()));
            }
            for column in grouped * GROUP..columns {
                let element = from.byte_offset(column as isize * stride as isize).read_unaligned();
                lanes.set(first + column, element.into());
            }
        }
    }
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
    let grouped = if stride == size_of::<T>() as i64 { columns / GROUP } else { 0 };
    for (to, first) in block.rows::<T>(true) {
        // SAFETY: see the top of the file.
        unsafe {
            for group in 0..grouped {
                let values: [L; GROUP] = lanes.chunk(first + group * GROUP);
                to.cast::<[T; GROUP]>()
                    .add(group)
                    .write_unaligned(array_of(|it| narrow(values[it])));
            }
            for column in grouped * GROUP..columns {
                let value = narrow(lanes.get(first + column));
                to.byte_offset(column as isize * stride as isize).write_unaligned(value);
            }
        }
    }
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

/// Combines each row of `terms` with the one element of that row of the block.
pub fn fold(op: Op, block: Block<'_>, terms: Lanes<'_>, instructions: InstructionSet) {
    instructions.vectorise(
        #[inline(always)]
        || match op {
            Op::AddF32 => fold_with(block, terms, -0.0, |a: f32, b| a + b),
            Op::AddI64 => fold_with(block, terms, 0, i64::wrapping_add),
            Op::MinI32S => fold_with(block, terms, i32::MAX, i32::min),
            Op::MaxI32S => fold_with(block, terms, i32::MIN, i32::max),
            _ => fold_with(block, terms, 0, i32::wrapping_add),
        },
    );
}

#[inline(always)]
fn fold_with<T: Pod>(block: Block<'_>, terms: Lanes<'_>, neutral: T, combine: impl Fn(T, T) -> T) {
    let (terms, grouped) = (terms.typed::<T>(block.len()), block.columns() / GROUP);
    for (to, first) in block.rows::<T>(true) {
        let mut partial = [neutral; GROUP];
        // SAFETY: see the top of the file.
        unsafe {
            for group in 0..grouped {
                let values: [T; GROUP] = terms.chunk(first + group * GROUP);
                partial = array_of(|it| combine(partial[it], values[it]));
            }
            let rest = (grouped * GROUP..block.columns()).map(|column| terms.get(first + column));
            to.write_unaligned(partial.into_iter().chain(rest).fold(to.read_unaligned(), &combine));
        }
    }
}
