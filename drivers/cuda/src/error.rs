//! Why CUDA is unavailable, or failed.

/// What went wrong in the CUDA driver.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// None of the libraries could be loaded.
    #[error(
        "cannot load the CUDA driver library; install NVIDIA's driver. Tried {}",
        Vec::from_iter(tried.iter().map(|(name, why)| format!("{name} ({why})"))).join(", ")
    )]
    NoLibrary {
        /// Each library's name or path, and the system's reason.
        tried: Vec<(String, String)>,
    },
    /// The library lacks a function.
    #[error("{library} has no symbol {symbol}; it must be NVIDIA's driver for CUDA 11.6 or later")]
    MissingSymbol {
        /// The library's name or path.
        library: String,
        /// The function's versioned name.
        symbol: &'static str,
    },
    /// The driver is too old for the PTX that IREE emits.
    #[error(
        "{library} is the driver for CUDA {}.{}, and 11.6 or later is needed; update it",
        version / 1000,
        version % 1000 / 10
    )]
    OldDriver {
        /// The library's name or path.
        library: String,
        /// 1000 times the major version, and 10 times the minor.
        version: i32,
    },
    /// The driver works, but finds no GPU.
    #[error("{library} finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES")]
    NoDevice {
        /// The library's name or path.
        library: String,
    },
    /// A call into the library failed.
    #[error("{call} failed with {meaning}")]
    Call {
        /// The function's name.
        call: &'static str,
        /// Its `CUresult`.
        code: i32,
        /// The library's own name and words for that.
        meaning: String,
    },
    /// The driver's compiler refused a module's PTX.
    #[error("{cause}; compile with an --iree-cuda-target that this GPU has. The JIT's log:\n{log}")]
    Ptx {
        /// The call that failed.
        cause: Box<Error>,
        /// The compiler's own account.
        log: String,
    },
    /// A kernel needs more shared memory than the GPU has.
    #[error(
        "kernel `{kernel}` needs {wanted} bytes of shared memory, and this GPU has {most}; compile \
         with its own --iree-cuda-target"
    )]
    SharedMemory {
        /// The kernel's name.
        kernel: String,
        /// The bytes for each block.
        wanted: u32,
        /// The most that a block can have.
        most: u32,
    },
    /// Something that can happen on any GPU.
    #[error(transparent)]
    Gpu(#[from] yuree_gpu::Error),
}
