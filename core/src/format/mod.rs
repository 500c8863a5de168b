//! Checked views of `.vmfb` files, used in place and at any alignment.

#![forbid(unsafe_code)]

mod container;
mod flatbuffer;
mod module;
mod signature;

pub(crate) use module::Layout;
pub use module::{Export, Function, Import, Module};
pub use signature::{Signature, ValueType};
