//! Tables of offsets, through which contractions find their rows and terms.

#![allow(unsafe_code)]

use core::mem::MaybeUninit;
use core::ops::Range;

use super::pass::Pass;
use super::tile::{Runs, seek};
use crate::layer::NO_VIEW;

/// Writes the offsets in `view` of some of the positions in `dims`, from that of position 0. The
/// last is there `SPARE` times more, to fill up a tile or a word.
#[inline(never)]
pub fn fill<'t, const SPARE: usize>(
    table: &'t mut [MaybeUninit<i32>],
    pass: &Pass<'_>,
    view: u8,
    dims: Range<usize>,
    numbers: Range<u32>,
) -> &'t [i32] {
    if view == NO_VIEW {
        return &[];
    }
    let (strides, mut position) = (&pass.layer.view(view).strides, [0; _]);
    seek(&mut position, pass.sizes(), dims.clone(), numbers.start);
    let start = dims.clone().map(|dim| position[dim] as i32 * strides[dim]).sum();
    let runs = Runs::new(pass.sizes(), strides, dims, position, numbers.len()).starting_at(start);
    let (table, stride) = (&mut table[..numbers.len() + SPARE], runs.stride as i32);
    let (mut rest, mut last) = (&mut *table, 0);
    for (start, length) in runs {
        let run;
        (run, rest) = rest.split_at_mut(length);
        last = fill_run(run, start as i32, stride);
    }
    rest.fill(MaybeUninit::new(last));
    // SAFETY: all were just written.
    unsafe { table.assume_init_ref() }
}

/// Gives the last offset.
#[inline(always)]
pub fn fill_run(run: &mut [MaybeUninit<i32>], mut offset: i32, stride: i32) -> i32 {
    for entry in run {
        entry.write(offset);
        offset = offset.wrapping_add(stride);
    }
    offset.wrapping_sub(stride)
}
