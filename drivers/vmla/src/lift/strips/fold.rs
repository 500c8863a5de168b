//! Combines a strip's terms with their accumulators, of which there is one for each row or one for
//! each column.
//!
//! A [`Block`] lies inside its operand, and each function checks the sizes of its elements and
//! lanes before it starts. Their `unsafe` blocks rest on those two facts.

#![allow(unsafe_code)]

use bytemuck::Pod;
use yuree_core::vm::isa::Op;

use super::lanes::{HALF, Lanes};
use super::tiling::Block;
use crate::lift::choice::{Choice, greater_number, maximum};
use crate::lift::node::Node;
use crate::linalg::{InstructionSet, array_of};

/// Combines each lane of `terms` with its element of the block, as `node` does.
pub fn fold(node: Node, block: Block<'_>, terms: Lanes<'_>, instructions: InstructionSet) {
    // Of two zeros, or two NaNs, the first is kept, so then the order matters.
    let is_distinct = |greatest: f32| greatest.abs() > 0.0;
    instructions.vectorise(
        #[inline(always)]
        || match (Choice::of(node), node.op()) {
            (Some(Choice::Maximum), _) => {
                fold_with(block, terms, f32::NEG_INFINITY, maximum, is_distinct)
            }
            (Some(_), _) => fold_with(block, terms, f32::NAN, greater_number, is_distinct),
            (_, Op::AddF32) => fold_with(block, terms, -0.0, |a: f32, b| a + b, |_| true),
            (_, Op::AddI64) => fold_with(block, terms, 0, i64::wrapping_add, |_| true),
            (_, Op::MinI32S) => fold_with(block, terms, i32::MAX, i32::min, |_| true),
            (_, Op::MaxI32S) => fold_with(block, terms, i32::MIN, i32::max, |_| true),
            _ => fold_with(block, terms, 0, i32::wrapping_add, |_| true),
        },
    );
}

#[inline(always)]
fn fold_with<T: Pod>(
    block: Block<'_>,
    terms: Lanes<'_>,
    neutral: T,
    combine: impl Fn(T, T) -> T,
    holds_in_any_order: impl Fn(T) -> bool,
) {
    if !cfg!(bare) && block.column_stride() != 0 {
        return fold_columns(block, terms, combine);
    }
    let (terms, grouped) = (terms.typed::<T>(block.len()), block.columns() / HALF);
    for (to, first) in block.rows::<T>(true) {
        let mut partial = [neutral; HALF];
        // SAFETY: see the top of the file.
        unsafe {
            for group in 0..grouped {
                let values: [T; HALF] = terms.chunk(first + group * HALF);
                partial = array_of(|it| combine(partial[it], values[it]));
            }
            for distance in [4, 2, 1].into_iter().filter(|&it| it < HALF) {
                partial = array_of(|it| combine(partial[it], partial[(it ^ distance) % HALF]));
            }
            let (total, done) = match holds_in_any_order(partial[0]) {
                true => (combine(to.read_unaligned(), partial[0]), grouped * HALF),
                false => (to.read_unaligned(), 0),
            };
            let rest = (done..block.columns()).map(|column| terms.get(first + column));
            to.write_unaligned(rest.fold(total, &combine));
        }
    }
}

#[inline(always)]
fn fold_columns<T: Pod>(block: Block<'_>, terms: Lanes<'_>, combine: impl Fn(T, T) -> T) {
    let (terms, stride) = (terms.typed::<T>(block.len()), block.column_stride());
    let grouped = if stride == size_of::<T>() as i64 { block.columns() / HALF * HALF } else { 0 };
    for (to, first) in block.rows::<T>(true) {
        // SAFETY: see the top of the file.
        unsafe {
            for column in (0..grouped).step_by(HALF) {
                let to = to.add(column).cast::<[T; HALF]>();
                let (totals, values) = (to.read_unaligned(), terms.chunk::<HALF>(first + column));
                to.write_unaligned(array_of(|it| combine(totals[it], values[it])));
            }
            for column in grouped..block.columns() {
                let to = to.byte_offset(column as isize * stride as isize);
                to.write_unaligned(combine(to.read_unaligned(), terms.get(first + column)));
            }
        }
    }
}
