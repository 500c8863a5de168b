//! The innermost loops that each instruction set provides.

#[cfg(doc)]
use crate::layer::Filter;
use crate::layer::{Convolution, Scale};

pub const PIXELS: usize = Convolution::TILE_PIXELS as usize;

/// The innermost loops. Each writes the sums of so many `groups` of filters, from their `weights`,
/// and for each filter one sum for each pixel. `terms` are [padded](Convolution::padded_terms).
///
/// # Safety
/// The caller of each function vouches for all the memory that it describes, with an
/// [overrun](Convolution::OVERRUN) after the input and after the weights.
pub trait Tiles {
    /// Where the first term of a tile's `pixel` is staged, from the start of the scratch.
    fn stage_offset(pixel: usize, terms: usize) -> usize;

    /// Stages `count` bytes, at least one, and gives the place of the next term. They follow one
    /// another if `step` is 1. If it is 0, they are four equal bytes at `from`, again and again.
    /// It needs no overrun.
    unsafe fn stage(to: *mut u8, from: *const u8, step: usize, count: usize) -> *mut u8;

    /// For [`Filter::Full`], on staged windows.
    unsafe fn full(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        staged: *mut u8,
    );

    /// For [`Filter::Dense`].
    unsafe fn dense(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        input: *const u8,
    );

    /// For [`Filter::Depthwise`]. Each tap's bytes are at its offset from `input`. Only whole groups
    /// are read, so these need no overrun.
    unsafe fn depthwise(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        taps: &[i32],
        input: *const u8,
    );

    /// Stores the block's sums as [`Scale::apply_short`] makes them, saturated to bytes.
    unsafe fn finish_short(block: &Block);
}

/// The sums of one task, and what is to become of them. Assembly reads this.
#[repr(C)]
pub struct Block {
    pub sums: *const i32,
    pub scales: *const Scale,
    /// In bytes, from one filter's to the next.
    pub scale_step: usize,
    pub filters: usize,
    pub zero_point: i32,
    /// Where each pixel's results go.
    pub targets: [*mut u8; PIXELS],
    /// One or all.
    pub pixels: usize,
    /// The first filter's number, from which the scales and the targets are taken.
    pub first: usize,
}
