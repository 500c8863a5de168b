//! Lists and opens devices.

#![allow(unsafe_code)]

use std::path::PathBuf;
use std::sync::Arc;

use yuree_core::hal::{Device, Driver, Unavailable};
use yuree_gpu::{Backend, Place};

use crate::library::Library;
use crate::{CudaBackend, CudaDevice, Error};

/// The CUDA driver. It loads nothing until it is asked for its devices.
pub struct Cuda {
    path: Option<PathBuf>,
    library: Option<Arc<Library>>,
    /// What the [`Driver`] last lent out.
    device: Option<CudaDevice>,
    error: Option<Error>,
}

impl Cuda {
    /// A driver that uses the system's `libcuda.so.1`, `libcuda.so` or `nvcuda.dll`.
    ///
    /// # Safety
    /// Its devices run modules' PTX with no bounds checks, and that can reach some of the host's
    /// memory, so every module loaded on them must be trusted as native code would be.
    pub const unsafe fn new() -> Self {
        Self { path: None, library: None, device: None, error: None }
    }

    /// A driver that uses the library at `path`, and no other.
    ///
    /// # Safety
    /// As for [`Cuda::new`]. Also, the library must be sound to load, and its functions must be
    /// what their names say in `cuda.h`.
    pub unsafe fn with_library(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), library: None, device: None, error: None }
    }

    /// A description of each GPU, in CUDA's order. There is at least one.
    pub fn list(&mut self) -> Result<Vec<String>, Error> {
        let library = self.library()?;
        (0..library.device_count).map(|index| library.description(index)).collect()
    }

    /// What to compile for, such as `sm_75`, for the GPU at position `index` of that list.
    pub fn architecture(&mut self, index: usize) -> Result<String, Error> {
        self.library()?.architecture(index)
    }

    /// The device at position `index` of that list.
    pub fn device(&mut self, index: usize) -> Result<CudaDevice, Error> {
        CudaBackend::new(self.library()?, index).map(CudaDevice::new)
    }

    fn library(&mut self) -> Result<&Arc<Library>, Error> {
        // SAFETY: whoever gave the path vouched for it.
        let load = || unsafe { Library::load(self.path.as_deref()) }.map(Arc::new);
        let library = self.library.take().map_or_else(load, Ok)?;
        Ok(self.library.insert(library))
    }
}

impl Driver for Cuda {
    fn name(&self) -> &'static str {
        CudaBackend::NAME
    }

    fn formats(&self) -> &'static [&'static str] {
        CudaBackend::FORMATS
    }

    fn devices(&mut self, visit: &mut dyn FnMut(&str)) -> Result<(), Unavailable<'_>> {
        yuree_gpu::visit_devices(self.list(), visit, &mut self.error)
    }

    fn open(&mut self, index: usize) -> Result<&mut dyn Device, Unavailable<'_>> {
        yuree_gpu::lend_device(self.device(index), &mut self.device, &mut self.error)
    }
}

/// The token that a [`DeviceTensor`](yuree_core::DeviceTensor) needs to lie in the `length` bytes
/// at the application's own `CUdeviceptr`.
///
/// # Safety
/// The bytes must be device memory in the primary context of the same GPU, start at a multiple of
/// 64, and outlive `device`. Other streams' work on them must be done before a call uses them.
pub unsafe fn import_memory(device: &mut CudaDevice, address: u64, length: u64) -> u64 {
    // SAFETY: with the whole address as its offset, overlaps between imports are seen.
    unsafe { device.import(Place { block: 0, offset: address, length }) }
}
