//! Runs the `.vmfb` files of the IREE compiler with no operating system, no heap and no C.
//!
//! Lend a [`Runtime`] some memory and a device, load a module, and call it; its page has an example.
//! A [`Call`] runs in slices of fuel, for programs that must stay responsive.
//!
//! The items at the root are all that an embedder needs. [`hal`], [`memory`] and [`vm::native`] are
//! for those who write drivers and native modules.
//!
//! What these pages do not show is unstable: it is public only for Yuree's other crates, such as the
//! instruction set and the interpreter for `yuree-vmla`, and may change in any release.

#![no_std]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

mod element;
mod error;
pub mod format;
mod fuel;
pub mod hal;
pub mod limits;
mod log;
pub mod memory;
mod modules;
#[cfg(feature = "parameters")]
pub mod parameters;
mod quantisation;
mod runtime;
mod tensor;
pub mod vm;
mod workers;

pub use element::{Element, ElementClass, ElementType};
pub use error::{Defect, Error, ErrorKind, Fault, Text};
pub use format::{Dim, Export, Module, Spec, ValueType};
pub use fuel::Fuel;
pub use memory::{MemoryUse, StaticArena};
pub use modules::Tracer;
pub use quantisation::{Quantisation, Quantised};
pub use runtime::{Call, Outputs, Runtime, Step, Value};
pub use tensor::{DeviceTensor, Shape, Tensor, TensorMut, TensorType};
pub use workers::{Tasks, Workers};
