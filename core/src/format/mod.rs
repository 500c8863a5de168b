//! Checked views of `.vmfb` and `.irpa` files, used in place and at any alignment.

#![forbid(unsafe_code)]

mod container;
pub mod flatbuffer;
#[cfg(feature = "parameters")]
pub(crate) mod irpa;
mod module;
mod signature;
mod spec;

pub(crate) use module::Layout;
pub use module::{Export, Function, Import, Module};
pub use signature::{Signature, ValueType};
pub(crate) use spec::named_dims;
pub use spec::{Declared, Dim, Spec};
