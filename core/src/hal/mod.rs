//! The hardware abstraction layer: what a driver implements, and the objects that it is given.
//!
//! Arguments are validated here, once, so a [`Device`] sees only ranges that lie inside their
//! buffers and command buffers that are complete.

#![forbid(unsafe_code)]

mod buffer;
mod command_buffer;
mod device;
mod fence;
#[cfg(feature = "device-memory")]
mod memory;
mod registry;
mod submission;

pub use buffer::BufferRange;
pub(crate) use buffer::{BufferView, File, HalBuffer};
pub(crate) use command_buffer::{CommandBuffer, Place, Workgroups};
pub use device::Device;
pub(crate) use device::{Allocator, DeviceRef, Executable};
pub(crate) use fence::{Fence, FenceState};
#[cfg(feature = "device-memory")]
pub use memory::{DeviceMemory, DeviceRange, Memory};
pub use registry::{Driver, OpenError, Registry, Unavailable};
pub(crate) use registry::{no_device, runs};
pub use submission::{Command, Dispatch, Submission};
