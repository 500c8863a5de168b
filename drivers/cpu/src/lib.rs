//! Runs the native kernels of IREE's `llvm-cpu` backend. They are machine code and have no
//! sandbox, so this driver is for trusted modules only.
//!
//! A [`Cpu`] gets its kernels from one [`Loader`]:
//!
//! | Loader | Kernels | Needs |
//! |---|---|---|
//! | [`StaticLibraries`] | linked into the program, and run from flash | nothing |
//! | [`EmbeddedElf`] | inside the module; the compiler's default | [`ExecutableMemory`] |
//! | `HostLoader` | inside the module, as embedded ELF or a system library | the `std` feature |
//!
//! ```
//! # #[cfg(all(feature = "std", target_arch = "x86_64", unix))] {
//! use yuree_core::{Runtime, Tensor};
//! use yuree_cpu::{Cpu, HostLoader};
//!
//! # let module = include_bytes!("../tests/fixtures/square.vmfb");
//! // SAFETY: we compiled the module ourselves.
//! let mut device = unsafe { Cpu::new(HostLoader::new()) };
//! let mut arena = [0; 32 * 1024];
//! let mut runtime = Runtime::new(&mut arena, &mut device);
//! runtime.load(module)?;
//!
//! let outputs = runtime.call("square", &[Tensor::new(&[3], &[1.0f32, 2.0, 3.0])?.into()])?;
//! assert_eq!(outputs.slice::<f32>(0)?, [1.0, 4.0, 9.0]);
//! # }
//! # Ok::<(), yuree_core::Error>(())
//! ```

#![no_std]

#[cfg(feature = "std")]
extern crate std;

mod abi;
mod device;
mod dispatch;
#[cfg(feature = "std")]
mod dry_run;
mod error;
mod executable;
mod image;
mod library;
mod loader;
mod processor;
mod stand_in;

pub use abi::{Import, ImportFunction, Query};
pub use device::{Cpu, Observer};
pub use dispatch::WORKGROUP_FUEL;
#[cfg(feature = "std")]
pub use dry_run::DryRun;
pub use error::Error;
pub use image::{Access, ElfImage};
pub use loader::{EmbeddedElf, ExecutableMemory, Loader, StaticLibraries};
#[cfg(feature = "std")]
pub use loader::{HostLoader, MappedPages};
