//! The ways in which a module's kernels become callable.

#![allow(unsafe_code)]

mod embedded;
#[cfg(feature = "std")]
mod host;
mod linked;
#[cfg(feature = "std")]
mod pages;

pub use embedded::{EmbeddedElf, ExecutableMemory};
#[cfg(feature = "std")]
pub use host::HostLoader;
pub use linked::StaticLibraries;
#[cfg(feature = "std")]
pub use pages::MappedPages;

use crate::{Error, Query};

/// Finds or loads the library that a module's executable stands for.
pub trait Loader: Send {
    /// The executable formats that it takes.
    fn formats(&self) -> &'static [&'static str];

    /// Gives the library's query function, which stays valid until [`Loader::unload`].
    ///
    /// # Safety
    /// This may run the library's code, so the caller must trust it.
    unsafe fn load(&mut self, format: &str, code: &[u8]) -> Result<Query, Error>;

    /// Frees every library.
    fn unload(&mut self);
}

/// The compiler's name for this architecture, at the end of a format's name.
macro_rules! format_for_host {
    ($prefix:literal) => {
        cfg_select! {
            target_arch = "x86_64" => concat!($prefix, "x86_64"),
            target_arch = "x86" => concat!($prefix, "x86_32"),
            target_arch = "aarch64" => concat!($prefix, "arm_64"),
            // The compiler has no name for Thumb.
            all(target_arch = "arm", target_os = "none") => concat!($prefix, "unknown"),
            target_arch = "arm" => concat!($prefix, "arm_32"),
            target_arch = "riscv64" => concat!($prefix, "riscv_64"),
            target_arch = "riscv32" => concat!($prefix, "riscv_32"),
            _ => concat!($prefix, "unsupported"),
        }
    };
}
use format_for_host;
