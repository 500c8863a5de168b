//! Checked views of `.vmfb` and `.irpa` files, used in place and at any alignment.

#![forbid(unsafe_code)]

mod container;
#[doc(hidden)]
pub mod flatbuffer;
#[cfg(feature = "parameters")]
pub(crate) mod irpa;
mod module;
mod signature;
mod spec;

#[doc(hidden)]
pub use module::Function;
pub(crate) use module::Layout;
pub use module::{Export, Import, Module};
pub use signature::{Signature, ValueType};
#[doc(hidden)]
pub use spec::Declared;
pub(crate) use spec::named_dims;
pub use spec::{Dim, Spec};
