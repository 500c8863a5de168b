//! The `cuda` driver.

#![allow(unsafe_code)]

use yuree_core::hal::Driver;
use yuree_cuda::Cuda;

/// The path of NVIDIA's driver library, where the system would not find it.
const LIBRARY_VARIABLE: &str = "YUREE_CUDA_LIBRARY";

pub fn driver() -> Box<dyn Driver> {
    let path = std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty());
    // SAFETY: a user who runs a GPU module, or names a library, trusts it as they would a program.
    Box::new(unsafe { path.map_or_else(|| Cuda::new(), |path| Cuda::with_library(path)) })
}
