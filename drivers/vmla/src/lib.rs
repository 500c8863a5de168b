//! Runs models in a sandbox, with no heap and no generated machine code.
//!
//! A [`Model`] runs a `.vmla` program, which is the small and fast way for firmware. A [`Vmla`] is
//! the device that runs the portable kernels (`vmvx-bytecode-fb`) of a `.vmfb` module.
//!
//! Those kernels are scalar loop nests in bytecode. The lifted engine turns each back into a layer,
//! such as a convolution with its bias, rescale and clamp, and runs that with vector instructions.
//! Whatever it cannot prove safe runs on the reference engine, which is the core's interpreter.
//!
//! [`Vmla::new`] needs no memory but the arena and the stack. On a host, `Vmla::with_packing` lends
//! more, so that kernels are lifted and weights packed only once, and `Vmla::with_workers` adds
//! threads. Neither changes a result.
//!
//! ```
//! use yuree_core::Runtime;
//! use yuree_vmla::{Engine, Vmla};
//!
//! # let module = include_bytes!("../../../examples/digits/digits.vmfb");
//! // The reference engine is far slower, and needs less memory.
//! let mut device = Vmla::new().with_engine(Engine::Reference);
//! let mut arena = [0; 16 * 1024];
//! Runtime::new(&mut arena, &mut device).load(module)?;
//! # Ok::<(), yuree_core::Error>(())
//! ```

#![no_std]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

#[cfg(feature = "lifted")]
mod cache;
mod device;
mod dispatch;
mod driver;
mod executable;
#[cfg_attr(not(feature = "lifted"), allow(dead_code, unused_imports, reason = "not all is used"))]
#[allow(missing_docs, clippy::missing_safety_doc, reason = "public only through `unstable`")]
mod kernels;
#[cfg_attr(not(feature = "lifted"), allow(dead_code, unused_imports, reason = "not all is used"))]
#[allow(missing_docs, clippy::missing_safety_doc, reason = "public only through `unstable`")]
mod layer;
#[cfg(feature = "lifted")]
#[allow(missing_docs, reason = "public only through `unstable`")]
mod lift;
mod microkernels;
mod observer;
mod options;
mod program;
#[doc(hidden)]
pub mod unstable;

pub use device::Vmla;
pub use observer::{Observer, Work};
pub use options::{Engine, Vectors};
pub use program::{LayerSummary, Model, ModelError, Port, Program};
