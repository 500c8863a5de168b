//! Tiles for the Cortex-M55's Helium, which sums 16 products of bytes at once.

use super::tiles::{Block, Tiles};

/// Windows are staged as bytes, one pixel's after another.
pub struct Helium;

core::arch::global_asm!(".cpu cortex-m55", include_str!("helium.s"), options(raw));

unsafe extern "C" {
    fn yuree_helium_stage(to: *mut u8, from: *const u8, step: usize, count: usize) -> *mut u8;
    fn yuree_helium_full(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        staged: *mut u8,
    );
    fn yuree_helium_dense(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        input: *const u8,
    );
    fn yuree_helium_depthwise(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        taps: *const i32,
        terms: usize,
        input: *const u8,
    );
    fn yuree_helium_finish(block: &Block);
}

// SAFETY, throughout: each function stays in the memory that the trait describes.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Tiles for Helium {
    #[inline(always)]
    fn stage_offset(pixel: usize, terms: usize) -> usize {
        pixel * terms
    }

    #[inline(always)]
    unsafe fn stage(to: *mut u8, from: *const u8, step: usize, count: usize) -> *mut u8 {
        unsafe { yuree_helium_stage(to, from, step, count) }
    }

    #[inline(always)]
    unsafe fn full(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        staged: *mut u8,
    ) {
        unsafe { yuree_helium_full(sums, weights, groups, terms, staged) }
    }

    #[inline(always)]
    unsafe fn dense(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        terms: usize,
        input: *const u8,
    ) {
        unsafe { yuree_helium_dense(sums, weights, groups, terms, input) }
    }

    #[inline(always)]
    unsafe fn depthwise(
        sums: *mut i32,
        weights: *const u8,
        groups: usize,
        taps: &[i32],
        input: *const u8,
    ) {
        unsafe { yuree_helium_depthwise(sums, weights, groups, taps.as_ptr(), taps.len(), input) }
    }

    #[inline(always)]
    unsafe fn finish_short(block: &Block) {
        unsafe { yuree_helium_finish(block) }
    }
}
