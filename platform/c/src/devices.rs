//! Adding devices. A driver that the build leaves out keeps its function, which says so.

#![allow(unused_variables, reason = "a driver that is left out reads no arguments")]

use core::cell::{Cell, UnsafeCell};
use core::ffi::c_void;
#[cfg(feature = "vmla")]
use core::ptr::NonNull;

use crate::handle::Handle;
use crate::status::{Failure, Status};

/// Evaluates `$body` if the build has what is `$needed`.
macro_rules! with_feature {
    ($needed:literal, $is_built:meta, $body:block) => {{
        #[cfg($is_built)]
        $body
        #[cfg(not($is_built))]
        Err(Failure::Misuse(
            crate::status::YUREE_UNSUPPORTED,
            concat!("this needs a library with ", $needed),
        ))
    }};
}
pub(crate) use with_feature;

/// How the `vmla` driver runs kernels.
pub type Engine = u32;

/// The fastest engine that the library was built with.
pub const YUREE_ENGINE_FASTEST: Engine = 0;
/// Interprets every instruction, in the least memory.
pub const YUREE_ENGINE_REFERENCE: Engine = 1;

/// Adds the sandboxed device that runs modules compiled for `vmvx`. It is safe with any module.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_add_vmla(runtime: Option<&mut Handle>, engine: Engine) -> Status {
    Handle::report(runtime, |handle| {
        with_feature!("the vmla driver", feature = "vmla", {
            match engine {
                YUREE_ENGINE_FASTEST => add_vmla(handle, yuree_vmla::Engine::default(), None),
                YUREE_ENGINE_REFERENCE => add_vmla(handle, yuree_vmla::Engine::Reference, None),
                _ => Err(Failure::argument("`engine` is none of YUREE_ENGINE_*")),
            }
        })
    })
}

/// As `yuree_add_vmla` with the fastest engine, and lends it `size` bytes outside the arena, at any
/// alignment, until `yuree_destroy`. They only buy speed: weights are packed there once, not in each
/// call, for programs too. `yuree_packing_bytes` is enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_add_vmla_with_packing(
    runtime: Option<&mut Handle>,
    memory: *mut c_void,
    size: usize,
) -> Status {
    Handle::report(runtime, |handle| {
        if memory.is_null() && size != 0 || handle.holds(memory, size) {
            return Err(Failure::argument("`memory` is null, or overlaps the arena"));
        }
        with_feature!("the vmla driver", feature = "vmla", {
            let memory =
                NonNull::new(memory.cast()).map(|it| NonNull::slice_from_raw_parts(it, size));
            add_vmla(handle, yuree_vmla::Engine::default(), memory)
        })
    })
}

/// A program needs no device, but shares its memory for packing.
#[cfg(feature = "vmla")]
fn add_vmla(
    handle: &mut Handle,
    engine: yuree_vmla::Engine,
    packing: Option<NonNull<[u8]>>,
) -> Result<(), Failure> {
    #[cfg(feature = "modules")]
    {
        // The memory may be in use by the device that is there, so it is not touched.
        handle.devices().vmla.ensure_free()?;
        let device = yuree_vmla::Vmla::new().with_engine(engine);
        #[cfg(feature = "lifted")]
        let device = match packing {
            // SAFETY: the caller lends the memory for as long as the device lasts.
            Some(mut memory) => device.with_packing(unsafe { memory.as_mut() }),
            None => device,
        };
        #[cfg(feature = "std")]
        let device = match handle.devices().host.workers() {
            Some(workers) => device.with_workers(workers),
            None => device,
        };
        handle.devices().vmla.add(handle, device)?;
    }
    handle.packing = packing;
    Ok(())
}

#[cfg(feature = "cpu")]
fn with_threads<L: yuree_cpu::Loader>(
    handle: &Handle,
    device: yuree_cpu::Cpu<'static, L>,
) -> yuree_cpu::Cpu<'static, L> {
    #[cfg(feature = "std")]
    if let Some(workers) = handle.devices().host.workers() {
        return device.with_workers(workers);
    }
    device
}

/// The one symbol of an object file of kernels, whose name is in the header that the compiler writes
/// beside it.
pub type LibraryQuery =
    unsafe extern "C" fn(version: u32, environment: *const c_void) -> *const c_void;

/// Adds a device that runs `llvm-cpu` kernels which are linked into the program. The array must
/// outlive the runtime. Kernels check nothing, so the modules and their inputs must be trusted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_add_linked_kernels(
    runtime: Option<&mut Handle>,
    libraries: *const LibraryQuery,
    count: usize,
) -> Status {
    Handle::report(runtime, |handle| {
        with_feature!("the cpu driver", feature = "cpu", {
            // SAFETY: the caller keeps the array.
            let libraries = unsafe { crate::calls::array(libraries, count) };
            let libraries = libraries.ok_or(Failure::argument("`libraries` is null"))?;
            // SAFETY: the caller trusts the kernels.
            let device = unsafe { yuree_cpu::Cpu::new(yuree_cpu::StaticLibraries::new(libraries)) };
            handle.devices().linked.add(handle, with_threads(handle, device))
        })
    })
}

/// Adds a device that runs the `llvm-cpu` kernels that a module holds. It needs an operating
/// system. Kernels check nothing, so the modules and their inputs must be trusted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_add_cpu(runtime: Option<&mut Handle>) -> Status {
    Handle::report(runtime, |handle| {
        with_feature!(
            "the cpu driver, and an operating system",
            all(feature = "cpu", feature = "std"),
            {
                // SAFETY: the caller trusts the kernels.
                let device = unsafe { yuree_cpu::Cpu::new(yuree_cpu::HostLoader::new()) };
                handle.devices().cpu.add(handle, with_threads(handle, device))
            }
        )
    })
}

/// Adds the CUDA device numbered `index`. Its modules must be trusted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_add_cuda(runtime: Option<&mut Handle>, index: usize) -> Status {
    Handle::report(runtime, |handle| {
        with_feature!("the cuda driver", feature = "cuda", {
            // SAFETY: the caller trusts the kernels.
            let device = unsafe { yuree_cuda::Cuda::new() }.device(index).map_err(unavailable)?;
            handle.devices().cuda.add(handle, device)
        })
    })
}

/// Adds the Vulkan device numbered `index`. Its modules must be trusted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_add_vulkan(runtime: Option<&mut Handle>, index: usize) -> Status {
    Handle::report(runtime, |handle| {
        with_feature!("the vulkan driver", feature = "vulkan", {
            // SAFETY: the caller trusts the kernels.
            let device =
                unsafe { yuree_vulkan::Vulkan::new() }.device(index).map_err(unavailable)?;
            handle.devices().vulkan.add(handle, device)
        })
    })
}

#[cfg(any(feature = "cuda", feature = "vulkan"))]
fn unavailable(reason: impl std::string::ToString) -> Failure {
    Failure::described(crate::status::YUREE_UNSUPPORTED, reason)
}

/// A place for each kind of device.
#[derive(Default)]
pub(crate) struct Devices {
    #[cfg(all(feature = "vmla", feature = "modules"))]
    vmla: Slot<yuree_vmla::Vmla<'static>>,
    #[cfg(feature = "cpu")]
    linked: Slot<yuree_cpu::Cpu<'static, yuree_cpu::StaticLibraries<'static>>>,
    #[cfg(all(feature = "cpu", feature = "std"))]
    cpu: Slot<yuree_cpu::Cpu<'static, yuree_cpu::HostLoader>>,
    #[cfg(feature = "cuda")]
    cuda: Slot<yuree_cuda::CudaDevice>,
    #[cfg(feature = "vulkan")]
    vulkan: Slot<yuree_vulkan::VulkanDevice>,
    /// Last, since the devices borrow it.
    #[cfg(feature = "std")]
    pub host: crate::host::Host,
}

/// Filled once, and then borrowed by the runtime for good.
struct Slot<T> {
    is_taken: Cell<bool>,
    value: UnsafeCell<Option<Held<T>>>,
}

/// A host's runtime and devices are large, and it has a heap.
///
/// cbindgen:ignore
#[cfg(feature = "std")]
pub(crate) type Held<T> = std::boxed::Box<T>;
/// cbindgen:ignore
#[cfg(not(feature = "std"))]
pub(crate) type Held<T> = T;

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { is_taken: Cell::new(false), value: UnsafeCell::new(None) }
    }
}

#[cfg(feature = "modules")]
impl<T: yuree_core::hal::Device> Slot<T> {
    fn ensure_free(&self) -> Result<(), Failure> {
        match self.is_taken.get() {
            true => Err(Failure::state("the runtime has that device already")),
            false => Ok(()),
        }
    }

    fn add(&'static self, handle: &mut Handle, device: T) -> Result<(), Failure> {
        handle.modules.with_runtime(|runtime| {
            self.ensure_free()?;
            self.is_taken.set(true);
            // SAFETY: the flag lets only one borrow be made.
            let place = unsafe { &mut *self.value.get() };
            let device: &mut T = place.insert(Held::<T>::from(device));
            Ok(runtime.add_device(device)?)
        })
    }
}
