//! The `cuda` driver.

#![allow(unsafe_code)]

use yuree_core::hal::Driver;
use yuree_cuda::Cuda;

/// The path of NVIDIA's driver library, where the system would not find it.
const LIBRARY_VARIABLE: &str = "YUREE_CUDA_LIBRARY";

pub fn driver() -> Box<dyn Driver> {
    Box::new(cuda())
}

pub fn card(device: &str) -> Option<String> {
    let index = device.strip_prefix("cuda")?.trim_start_matches("://");
    let index = if index.is_empty() { 0 } else { index.parse().ok()? };
    Some(format!("cuda={}", cuda().architecture(index).ok()?))
}

fn cuda() -> Cuda {
    let path = std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty());
    // SAFETY: a user who runs a GPU module, or names a library, trusts it as they would a program.
    unsafe { path.map_or_else(|| Cuda::new(), |path| Cuda::with_library(path)) }
}
