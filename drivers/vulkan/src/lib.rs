//! Runs `vulkan-spirv-fb` executables on any device with Vulkan 1.2, loaded at run time.
//!
//! ```
//! use yuree_core::Runtime;
//! use yuree_vulkan::Vulkan;
//!
//! // SAFETY: only trusted modules are loaded.
//! match unsafe { Vulkan::new() }.device(0) {
//!     Ok(mut device) => {
//!         let mut arena = vec![0; 1 << 20];
//!         let runtime = Runtime::new(&mut arena, &mut device);
//!         // Load and call modules as on any other device.
//!     }
//!     Err(reason) => println!("no Vulkan here: {reason}"),
//! }
//! ```

mod abilities;
mod backend;
mod code;
mod context;
mod driver;
mod error;
mod features;
mod format;
mod instance;
mod memory;
mod pipeline;
mod queue;
mod recording;
mod slices;
mod staging;
mod subgroups;
mod versions;

pub use ash;
pub use backend::VulkanBackend;
pub use context::SharedDevice;
pub use driver::{Vulkan, import_buffer, on_shared_device};
pub use error::Error;

/// A Vulkan device, for [`Runtime::new`](yuree_core::Runtime::new).
pub type VulkanDevice = yuree_gpu::Gpu<VulkanBackend>;
