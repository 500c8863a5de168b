//! The virtual machine: verifier, interpreter, lists and the interface to native modules.
//!
//! Embedders use it through [`Runtime`](crate::Runtime), and [`native`] is for those who write native
//! modules. The rest is for `yuree-vmla`, whose kernels are bytecode, and is unstable.

#![forbid(unsafe_code)]

mod frame;
mod instance;
mod interpreter;
#[doc(hidden)]
pub mod isa;
mod list;
mod narrow;
pub mod native;
mod verify;

#[doc(hidden)]
pub use frame::{Frame, Registers};
#[doc(hidden)]
pub use instance::Instance;
#[doc(hidden)]
pub use interpreter::{Breakpoints, Fiber, Handler};
pub use list::{Item, List};
#[doc(hidden)]
pub use narrow::check_narrow_integers;
