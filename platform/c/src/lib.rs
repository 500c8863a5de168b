//! The C interface, which is also what the WebAssembly module exports.
//!
//! The comments on public items become `include/yuree.h`, so they speak to C programmers.

#![no_std]
#![cfg_attr(not(feature = "vmla"), allow(dead_code, reason = "there may be no device to add"))]

mod calls;
mod devices;
mod handle;
mod host;
mod lifecycle;
mod modules;
mod quantisation;
mod signature;
mod status;
mod value;

cfg_if::cfg_if! {
    if #[cfg(feature = "std")] {
        extern crate std;
    } else if #[cfg(target_arch = "wasm32")] {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            core::arch::wasm32::unreachable()
        }
    } else {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            unsafe extern "C" {
                safe fn abort() -> !;
            }
            abort()
        }
    }
}
