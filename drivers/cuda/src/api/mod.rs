//! All of the CUDA driver API that is used, named as in NVIDIA's `cuda.h`.

#![allow(unsafe_code, non_camel_case_types, non_snake_case)]

#[cfg(test)]
mod header;

use std::ffi::{CStr, c_char, c_int, c_uchar, c_uint, c_void};
use std::ptr;

use crate::Error;

/// Declares the API, and for the test against `cuda.h` also lists it.
macro_rules! api {
    (
        numbers { $($number:ident = $representation:ty;)* }
        handles { $($handle:ident)* }
        structures { $($structure:ident { $($field:ident: $field_type:ty,)* })* }
        constants { $($constant:ident: $constant_type:ty = $value:literal;)* }
        functions {$(
            $function:ident $($version:ident)? ($($argument:ident: $type:ty),*) $(as $old:ident)?;
        )*}
    ) => {
        $(pub type $number = $representation;)*
        $(pub const $constant: $constant_type = $value;)*
        $(
            #[derive(Clone, Copy, Default)]
            #[repr(transparent)]
            pub struct $handle(pub usize);
        )*
        $(
            #[derive(Default)]
            #[repr(C)]
            pub struct $structure { $(pub $field: $field_type,)* }
        )*

        /// The functions of a library that stays loaded. Each is as unsafe as NVIDIA documents.
        pub struct Api {
            $($function: unsafe extern "system" fn($($type),*) -> CUresult,)*
        }

        impl Api {
            /// # Safety
            /// `find` must give the functions of a CUDA driver library that is never unloaded.
            pub unsafe fn resolve(
                find: impl Fn(&'static str) -> Result<*mut c_void, Error>,
            ) -> Result<Self, Error> {
                Ok(Self { $($function: {
                    let address = find(concat!(stringify!($function) $(, stringify!($version))?))?;
                    type Function = unsafe extern "system" fn($($type),*) -> CUresult;
                    // SAFETY: this is the type that `cuda.h` gives the symbol.
                    unsafe { std::mem::transmute::<*mut c_void, Function>(address) }
                },)* })
            }

            $(
                #[allow(clippy::too_many_arguments, dead_code)]
                pub unsafe fn $function(&self, $($argument: $type),*) -> Result<(), Error> {
                    // SAFETY: the caller keeps to the function's documentation.
                    self.check(stringify!($function), unsafe { (self.$function)($($argument),*) })
                }
            )*
        }

        #[cfg(test)]
        const DECLARED: header::Declared = header::Declared {
            numbers: &[$((stringify!($number), stringify!($representation))),*],
            handles: &[$((stringify!($handle), size_of::<$handle>())),*],
            structures: &[$(header::Structure {
                name: stringify!($structure),
                size: size_of::<$structure>(),
                fields: &[$((
                    stringify!($field),
                    stringify!($field_type),
                    std::mem::offset_of!($structure, $field),
                )),*],
            }),*],
            constants: &[$((stringify!($constant), $value)),*],
            functions: &[$(header::Function {
                name: stringify!($function),
                symbol: concat!(stringify!($function) $(, stringify!($version))?),
                old_type: concat!($(stringify!($old))?),
                arguments: &[$(stringify!($type)),*],
            }),*],
        };
    };
}

api! {
    numbers {
        CUdevice = c_int;
        CUdevice_attribute = c_int;
        CUdeviceptr = u64;
        CUfunction_attribute = c_int;
        CUjit_option = c_int;
        CUmemorytype = c_int;
        CUresult = c_int;
    }
    handles { CUarray CUcontext CUevent CUfunction CUgraph CUgraphExec CUgraphNode CUmodule CUstream }
    structures {
        CUDA_KERNEL_NODE_PARAMS_v1 {
            func: CUfunction, gridDimX: c_uint, gridDimY: c_uint, gridDimZ: c_uint,
            blockDimX: c_uint, blockDimY: c_uint, blockDimZ: c_uint, sharedMemBytes: c_uint,
            kernelParams: *mut *mut c_void, extra: *mut *mut c_void,
        }
        CUDA_MEMCPY3D {
            srcXInBytes: usize, srcY: usize, srcZ: usize, srcLOD: usize,
            srcMemoryType: CUmemorytype, srcHost: *const c_void, srcDevice: CUdeviceptr,
            srcArray: CUarray, reserved0: *mut c_void, srcPitch: usize, srcHeight: usize,
            dstXInBytes: usize, dstY: usize, dstZ: usize, dstLOD: usize,
            dstMemoryType: CUmemorytype, dstHost: *mut c_void, dstDevice: CUdeviceptr,
            dstArray: CUarray, reserved1: *mut c_void, dstPitch: usize, dstHeight: usize,
            WidthInBytes: usize, Height: usize, Depth: usize,
        }
        CUDA_MEMSET_NODE_PARAMS {
            dst: CUdeviceptr, pitch: usize, value: c_uint, elementSize: c_uint,
            width: usize, height: usize,
        }
    }
    constants {
        CUDA_SUCCESS: CUresult = 0;
        CUDA_ERROR_OUT_OF_MEMORY: CUresult = 2;
        CUDA_ERROR_NO_DEVICE: CUresult = 100;
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: CUdevice_attribute = 5;
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y: CUdevice_attribute = 6;
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: CUdevice_attribute = 7;
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: CUdevice_attribute = 75;
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: CUdevice_attribute = 76;
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: CUdevice_attribute = 97;
        CU_EVENT_DISABLE_TIMING: c_uint = 2;
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: CUfunction_attribute = 8;
        CU_JIT_ERROR_LOG_BUFFER: CUjit_option = 5;
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: CUjit_option = 6;
        CU_MEMORYTYPE_DEVICE: CUmemorytype = 2;
        CU_STREAM_NON_BLOCKING: c_uint = 1;
    }
    functions {
        cuDriverGetVersion(version: *mut c_int);
        cuInit(flags: c_uint);
        cuGetErrorName(error: CUresult, name: *mut *const c_char);
        cuGetErrorString(error: CUresult, text: *mut *const c_char);

        cuDeviceGetCount(count: *mut c_int);
        cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
        cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice);
        cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
        cuDeviceTotalMem _v2(bytes: *mut usize, device: CUdevice);
        cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
        cuDevicePrimaryCtxRelease _v2(device: CUdevice);
        cuCtxPushCurrent _v2(context: CUcontext);
        cuCtxPopCurrent _v2(context: *mut CUcontext);

        cuModuleLoadDataEx(
            module: *mut CUmodule, image: *const c_void, count: c_uint,
            options: *mut CUjit_option, values: *mut *mut c_void
        );
        cuModuleUnload(module: CUmodule);
        cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
        cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);

        cuMemAlloc _v2(address: *mut CUdeviceptr, bytes: usize);
        cuMemFree _v2(address: CUdeviceptr);
        cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, flags: c_uint);
        cuMemFreeHost(address: *mut c_void);
        cuMemcpyHtoDAsync _v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
        cuMemcpyDtoHAsync _v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
        cuMemcpyDtoDAsync _v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
        cuMemsetD8Async(to: CUdeviceptr, value: c_uchar, count: usize, stream: CUstream);
        cuMemsetD32Async(to: CUdeviceptr, value: c_uint, count: usize, stream: CUstream);
        cuLaunchKernel(
            function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
            block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint,
            stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
        );

        cuStreamCreate(stream: *mut CUstream, flags: c_uint);
        cuStreamDestroy _v2(stream: CUstream);
        cuStreamSynchronize(stream: CUstream);
        cuEventCreate(event: *mut CUevent, flags: c_uint);
        cuEventDestroy _v2(event: CUevent);
        cuEventRecord(event: CUevent, stream: CUstream);
        cuEventSynchronize(event: CUevent);

        cuGraphCreate(graph: *mut CUgraph, flags: c_uint);
        // The `_v2` that the header now means by this name needs CUDA 12.
        cuGraphAddKernelNode(
            node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
            kernel: *const CUDA_KERNEL_NODE_PARAMS_v1
        ) as PFN_cuGraphAddKernelNode_v10000;
        cuGraphAddMemcpyNode(
            node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
            copy: *const CUDA_MEMCPY3D, context: CUcontext
        );
        cuGraphAddMemsetNode(
            node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
            fill: *const CUDA_MEMSET_NODE_PARAMS, context: CUcontext
        );
        cuGraphDestroy(graph: CUgraph);
        cuGraphInstantiateWithFlags(runnable: *mut CUgraphExec, graph: CUgraph, flags: u64);
        cuGraphExecDestroy(runnable: CUgraphExec);
        cuGraphLaunch(runnable: CUgraphExec, stream: CUstream);
    }
}

/// The value that `call` writes through the pointer that it is given.
pub fn output<T: Default>(call: impl FnOnce(*mut T) -> Result<(), Error>) -> Result<T, Error> {
    let mut value = T::default();
    call(&raw mut value)?;
    Ok(value)
}

impl Api {
    pub fn check(&self, call: &'static str, code: CUresult) -> Result<(), Error> {
        if code == CUDA_SUCCESS {
            return Ok(());
        }
        let [name, words] = [self.cuGetErrorName, self.cuGetErrorString].map(|describe| {
            let mut text = ptr::null();
            // SAFETY: both functions take any code at any time, and give static text or null.
            unsafe {
                describe(code, &raw mut text);
                (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
            }
        });
        let meaning = name.zip(words).map(|(name, words)| format!("{name} ({words})"));
        Err(Error::Call { call, code, meaning: meaning.unwrap_or_else(|| format!("error {code}")) })
    }
}
