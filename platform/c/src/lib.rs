//! The C interface, which is also what the WebAssembly module exports.
//!
//! The comments on public items become `include/yuree.h`, so they speak to C programmers.

#![no_std]
#![cfg_attr(
    not(all(feature = "modules", feature = "vmla")),
    allow(dead_code, reason = "modules and programs each need only part of what is shared")
)]

mod calls;
mod devices;
mod handle;
mod host;
mod lifecycle;
#[cfg(feature = "modules")]
mod modules;
#[cfg(feature = "vmla")]
mod programs;
mod quantisation;
mod signature;
mod status;
mod value;

#[cfg(not(any(feature = "modules", feature = "vmla")))]
compile_error!("with no modules, the library needs the vmla driver to run programs");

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
