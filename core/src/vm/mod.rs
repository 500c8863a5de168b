//! The virtual machine: verifier, interpreter, lists and the interface to native modules.
//!
//! Embedders use it through [`Runtime`](crate::Runtime). Drivers whose kernels are bytecode use it
//! directly, and [`native`] is for those who write native modules.

#![forbid(unsafe_code)]

mod frame;
mod instance;
mod interpreter;
pub mod isa;
mod list;
mod narrow;
pub mod native;
mod verify;

pub use frame::{Frame, Registers};
pub use instance::Instance;
pub use interpreter::{Breakpoints, Fiber, Handler};
pub use list::{Item, List};
pub use narrow::check_narrow_integers;
