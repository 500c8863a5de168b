//! Runs `cuda-nvptx-fb` executables through NVIDIA's driver library, loaded at run time.
//!
//! It needs no SDK to build, and a driver for CUDA 11.6 or later to run.
//!
//! ```
//! use yuree_core::Runtime;
//! use yuree_cuda::Cuda;
//!
//! // SAFETY: only trusted modules are loaded.
//! match unsafe { Cuda::new() }.device(0) {
//!     Ok(mut device) => {
//!         let mut arena = vec![0; 1 << 20];
//!         let runtime = Runtime::new(&mut arena, &mut device);
//!         // Load and call modules as on any other device.
//!     }
//!     Err(reason) => println!("no CUDA here: {reason}"),
//! }
//! ```

mod api;
mod backend;
mod context;
mod driver;
mod error;
mod format;
mod graph;
mod kernels;
mod library;
mod staging;
mod stream;

pub use backend::CudaBackend;
pub use driver::{Cuda, import_memory};
pub use error::Error;

/// A CUDA device, for [`Runtime::new`](yuree_core::Runtime::new).
pub type CudaDevice = yuree_gpu::Gpu<CudaBackend>;
