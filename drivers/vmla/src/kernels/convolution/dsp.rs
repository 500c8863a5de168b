//! Tiles for the DSP instructions of the Cortex-M4, M7, M33 and M55, which multiply two pairs of
//! halves at once.

use super::tiles::{Block, Tiles};

/// Windows are staged as pairs of 16-bit terms, with the four pixels' side by side.
pub struct Dsp;

core::arch::global_asm!(
    cfg_select! {
        armv8m => ".cpu cortex-m33",
        _ => ".cpu cortex-m4",
    },
    include_str!("dsp.s"),
    options(raw),
);

unsafe extern "C" {
    fn yuree_dsp_stage(to: *mut u8, from: *const u8, step: usize, count: usize) -> *mut u8;
    fn yuree_dsp_full(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        staged: *mut u8,
    );
    fn yuree_dsp_dense(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        input: *const u8,
    );
    fn yuree_dsp_depthwise(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        taps: *const i32,
        terms: usize,
        input: *const u8,
    );
    fn yuree_dsp_finish(block: &Block);
}

// SAFETY, throughout: each function stays in the memory that the trait describes.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Tiles for Dsp {
    #[inline(always)]
    fn stage_offset(pixel: usize, _: usize) -> usize {
        4 * pixel
    }

    #[inline(always)]
    unsafe fn stage(to: *mut u8, from: *const u8, step: usize, count: usize) -> *mut u8 {
        unsafe { yuree_dsp_stage(to, from, step, count) }
    }

    #[inline(always)]
    unsafe fn full(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        staged: *mut u8,
    ) {
        unsafe { yuree_dsp_full(sums, weights, groups, terms, staged) }
    }

    #[inline(always)]
    unsafe fn dense(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        input: *const u8,
    ) {
        unsafe { yuree_dsp_dense(sums, weights, groups, terms, input) }
    }

    #[inline(always)]
    unsafe fn depthwise(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        taps: &[i32],
        input: *const u8,
    ) {
        unsafe { yuree_dsp_depthwise(sums, weights, groups, taps.as_ptr(), taps.len(), input) }
    }

    #[inline(always)]
    unsafe fn finish_short(block: &Block) {
        unsafe { yuree_dsp_finish(block) }
    }
}
