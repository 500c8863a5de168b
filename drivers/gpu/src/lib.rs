//! The part of a GPU driver that is the same for every API.
//!
//! [`Gpu`] is a [`Device`](yuree_core::hal::Device) over a [`Backend`]. It pools the device's memory,
//! lowers each submission to a [`Plan`] of steps that any GPU can do, and has the backend record a
//! plan that comes twice, so that later calls only replay it.

mod backend;
pub mod container;
mod device;
mod driver;
mod error;
mod memory;
mod plan;
mod pool;
mod replays;
mod submit;

pub use backend::{Backend, Kernel, LARGEST_TRANSFER, copy};
pub use device::Gpu;
pub use driver::{lend_device, visit_devices};
pub use error::Error;
pub use plan::{Launch, Place, Plan, Step};
