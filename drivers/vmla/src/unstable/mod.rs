//! What `yuree-compile` and the tests need to make programs. It changes in any release.

#![allow(missing_docs)]

#[cfg(feature = "lifted")]
mod lifting;

#[cfg(feature = "lifted")]
pub use lifting::*;

pub use crate::kernels::compact;
pub use crate::layer::*;
pub use crate::program::format;
