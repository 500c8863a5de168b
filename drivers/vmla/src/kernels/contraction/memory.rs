//! Raw memory: aligned, on the stack, and read or written at any address.

use core::mem::MaybeUninit;

pub const CACHE_LINE: usize = 64;

#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// Lends `work` a `T` that needs no initialising, as the caller vouches. Each page of a frame costs
/// a probe, so large arrays get frames of their own that most layers do without.
#[inline(never)]
pub unsafe fn on_stack<T, R>(work: impl FnOnce(&mut T) -> R) -> R {
    let mut memory = MaybeUninit::<T>::uninit();
    // SAFETY: the caller's promise.
    work(unsafe { memory.assume_init_mut() })
}

/// Reads a value at any alignment.
#[inline(always)]
pub unsafe fn read<T: bytemuck::Pod>(from: *const u8) -> T {
    // SAFETY: the caller vouches for the bytes.
    unsafe { from.cast::<T>().read_unaligned() }
}

#[inline(always)]
pub unsafe fn write<T: bytemuck::Pod>(to: *mut u8, value: T) {
    // SAFETY: the caller vouches for the bytes.
    unsafe { to.cast::<T>().write_unaligned(value) }
}
