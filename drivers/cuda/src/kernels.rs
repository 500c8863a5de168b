//! Has the driver compile PTX, and lays out the arguments of what comes of it.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::ptr;
use std::sync::Arc;

use yuree_gpu::{Kernel, Launch, Plan};

use crate::Error;
use crate::api::*;
use crate::context::{Context, Owned};
use crate::format::{Executable, Export};
use crate::library::text_in;
use crate::stream::address;

const LOG_BYTES: usize = 16 << 10;

/// All that is loaded on a device.
pub struct Kernels {
    /// Each one's position is its [`Kernel::id`].
    functions: Vec<Function>,
    modules: Vec<Owned<CUmodule>>,
    most_shared_bytes: u32,
}

struct Function {
    raw: CUfunction,
    block: [u32; 3],
    shared_bytes: u32,
}

impl Kernels {
    pub fn new(most_shared_bytes: u32) -> Self {
        Self { functions: Vec::new(), modules: Vec::new(), most_shared_bytes }
    }

    pub fn load(&mut self, context: &Arc<Context>, code: &[u8]) -> Result<Vec<Kernel>, Error> {
        let (executable, first) = (Executable::parse(code)?, self.modules.len());
        for ptx in &executable.modules {
            self.modules.push(compile(context, ptx)?);
        }
        let prepare = |export: &Export| {
            let (module, id) = (self.modules[first + export.module].raw, self.functions.len());
            self.functions.push(context.enter(|api| self.function(api, module, export))?);
            let Export { name, bindings, constants, .. } = *export;
            Ok(Kernel { name: name.to_owned(), id, bindings, constants })
        };
        executable.exports.iter().map(prepare).collect()
    }

    /// The device must be idle.
    pub fn clear(&mut self) {
        self.functions.clear();
        self.modules.clear();
    }

    /// Gives `work` all that CUDA needs to launch a kernel. The compiler's kernels take an address for
    /// each binding and then a word for each constant.
    pub fn with_arguments<T>(
        &self,
        plan: &Plan,
        launch: &Launch,
        work: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS_v1) -> T,
    ) -> T {
        let Function { raw, block: [width, height, depth], shared_bytes } =
            self.functions[launch.kernel];
        let ([x, y, z], (bindings, constants)) = (launch.workgroups, plan.arguments(launch));
        let addresses: Vec<CUdeviceptr> = bindings.iter().map(|&place| address(place)).collect();
        // A pointer to each parameter. The null after them keeps the list from being empty.
        let mut parameters: Vec<*mut c_void> = (addresses.iter().map(pointer_to))
            .chain(constants.iter().map(pointer_to))
            .chain([ptr::null_mut()])
            .collect();
        work(&CUDA_KERNEL_NODE_PARAMS_v1 {
            func: raw,
            gridDimX: x,
            gridDimY: y,
            gridDimZ: z,
            blockDimX: width,
            blockDimY: height,
            blockDimZ: depth,
            sharedMemBytes: shared_bytes,
            kernelParams: parameters.as_mut_ptr(),
            extra: ptr::null_mut(),
        })
    }

    fn function(&self, api: &Api, module: CUmodule, export: &Export) -> Result<Function, Error> {
        let (shared_bytes, most) = (export.shared_bytes, self.most_shared_bytes);
        if shared_bytes > most {
            let kernel = export.name.to_owned();
            return Err(Error::SharedMemory { kernel, wanted: shared_bytes, most });
        }
        // SAFETY: the module is loaded in the current context, and the name ends in a zero.
        let raw =
            output(|it| unsafe { api.cuModuleGetFunction(it, module, export.symbol.as_ptr()) })?;
        if shared_bytes != 0 {
            // Without this a launch may have only 48 KiB.
            let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function was just found.
            unsafe { api.cuFuncSetAttribute(raw, attribute, shared_bytes as c_int) }?;
        }
        Ok(Function { raw, block: export.block, shared_bytes })
    }
}

fn compile(context: &Arc<Context>, ptx: &CStr) -> Result<Owned<CUmodule>, Error> {
    let mut log = vec![0u8; LOG_BYTES + 1];
    let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    // An option that is a number is passed in the place of a pointer.
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES)];
    let (count, options, values) =
        (options.len() as u32, options.as_mut_ptr(), values.as_mut_ptr());
    // SAFETY: the text ends in a zero, and the log has the room that the options say.
    let load = |api: &Api, module| unsafe {
        api.cuModuleLoadDataEx(module, ptx.as_ptr().cast(), count, options, values)
    };
    context.create(load, Api::cuModuleUnload).map_err(|error| match text_in(&log) {
        log if log.is_empty() => error,
        log => Error::Ptx { cause: Box::new(error), log },
    })
}

fn pointer_to<T>(value: &T) -> *mut c_void {
    ptr::from_ref(value).cast_mut().cast()
}
