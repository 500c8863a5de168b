//! Finds the driver library, and the GPUs that it has.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;

use crate::Error;
use crate::api::*;

const USUAL_NAMES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1", "libcuda.so"] };
/// CUDA 11.6 was the first to accept PTX 7.6, the oldest that IREE emits.
const LEAST_VERSION: c_int = 11060;

/// An initialised library with at least one GPU.
pub struct Library {
    pub api: Api,
    pub device_count: usize,
}

impl Library {
    /// # Safety
    /// A library at `path` must be sound to load, and any CUDA symbols in it must be CUDA's.
    pub unsafe fn load(path: Option<&Path>) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the path, and the usual names are NVIDIA's.
        let (library, name) = unsafe { open(path) }?;
        // The library starts threads of its own, so it is never unloaded.
        let library = ManuallyDrop::new(library);
        let find = |symbol: &'static str| {
            // SAFETY: only the symbol's address is taken.
            let address = unsafe { library.get::<*mut c_void>(symbol.as_bytes()) };
            address
                .map(|it| *it)
                .map_err(|_| Error::MissingSymbol { library: name.clone(), symbol })
        };

        // An old driver lacks symbols too, but its age is the better thing to report.
        type GetVersion = unsafe extern "system" fn(*mut c_int) -> CUresult;
        let (address, mut version) = (find("cuDriverGetVersion")?, 0);
        // SAFETY: that is the function's type in every version, and it needs no `cuInit`.
        let code = unsafe { std::mem::transmute::<*mut c_void, GetVersion>(address)(&mut version) };
        if code == CUDA_SUCCESS && version < LEAST_VERSION {
            return Err(Error::OldDriver { library: name, version });
        }

        // SAFETY: the library is CUDA's and stays loaded.
        let api = unsafe { Api::resolve(find) }?;
        api.check("cuDriverGetVersion", code)?;
        // SAFETY: the flags must be 0, and the count is written through a valid pointer.
        match unsafe { api.cuInit(0).and_then(|()| output(|count| api.cuDeviceGetCount(count))) } {
            Ok(0) | Err(Error::Call { code: CUDA_ERROR_NO_DEVICE, .. }) => {
                Err(Error::NoDevice { library: name })
            }
            count => Ok(Self { device_count: count? as usize, api }),
        }
    }

    pub fn device(&self, index: usize) -> Result<CUdevice, Error> {
        if index >= self.device_count {
            return Err(yuree_gpu::Error::UnknownDevice { index, count: self.device_count }.into());
        }
        // SAFETY: the library is initialised, and has that device.
        output(|device| unsafe { self.api.cuDeviceGet(device, index as c_int) })
    }

    pub fn attribute(&self, device: CUdevice, attribute: CUdevice_attribute) -> Result<u32, Error> {
        // SAFETY: the library checks both numbers.
        let value = output(|it| unsafe { self.api.cuDeviceGetAttribute(it, attribute, device) })?;
        Ok(value as u32)
    }

    pub fn description(&self, index: usize) -> Result<String, Error> {
        let (device, mut name) = (self.device(index)?, [0u8; 256]);
        // SAFETY: the name has room for that many bytes, and the size's pointer is valid.
        let bytes = unsafe {
            self.api.cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device)?;
            output(|bytes| self.api.cuDeviceTotalMem(bytes, device))?
        };
        Ok(format!("{}, {}, {} MiB", text_in(&name), self.architecture(index)?, bytes >> 20))
    }

    pub fn architecture(&self, index: usize) -> Result<String, Error> {
        let device = self.device(index)?;
        let major = self.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = self.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(format!("sm_{major}{minor}"))
    }
}

/// The text that the library wrote at the start of `buffer`, whose last byte it was not given.
pub fn text_in(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().trim_end().to_owned()
}

/// The first library that loads, and its name.
unsafe fn open(path: Option<&Path>) -> Result<(libloading::Library, String), Error> {
    let candidates =
        path.map_or_else(|| USUAL_NAMES.iter().map(Path::new).collect(), |it| vec![it]);
    let mut tried = Vec::new();
    for candidate in candidates {
        let name = candidate.display().to_string();
        // SAFETY: as the caller promises.
        match unsafe { libloading::Library::new(candidate) } {
            Ok(library) => return Ok((library, name)),
            Err(error) => {
                let why = error.to_string().trim_start_matches(&format!("{name}: ")).to_owned();
                tried.push((name, why));
            }
        }
    }
    Err(Error::NoLibrary { tried })
}
