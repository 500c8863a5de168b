//! Why Vulkan is unavailable, or failed.

use ash::vk;

/// What went wrong in the Vulkan driver.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Vulkan loader is not installed.
    #[error("cannot load the Vulkan loader ({0}); install it and your GPU's Vulkan driver")]
    Loader(#[from] ash::LoadingError),
    /// The loader has no device that will do.
    #[error("no device has Vulkan 1.2 and a compute queue; install your GPU's Vulkan driver")]
    NoDevice,
    /// Validation was asked for, but its layer is not installed.
    #[error("the layer VK_LAYER_KHRONOS_validation is not installed")]
    NoValidationLayer,
    /// A call into Vulkan failed.
    #[error("{call} failed with VK_{result:?}")]
    Call {
        /// The function's name.
        call: &'static str,
        /// What it returned.
        result: vk::Result,
    },
    /// A kernel was compiled for a device that can do more than this one.
    #[error(
        "kernel `{kernel}` needs {need}, which this device lacks; compile with `yuree compile \
         --driver=vulkan`, or for a target that describes the device"
    )]
    Lacks {
        /// The kernel's name.
        kernel: String,
        /// The feature or limit, by its name in Vulkan.
        need: String,
    },
    /// A binding starts at an offset that the device cannot bind.
    #[error(
        "a kernel's buffer starts at offset {offset}, and this device needs a multiple of \
         {alignment} (minStorageBufferOffsetAlignment)"
    )]
    Misaligned {
        /// The offset in its `VkBuffer`.
        offset: u64,
        /// The device's alignment.
        alignment: u64,
    },
    /// A binding is larger than the device allows.
    #[error(
        "a kernel's buffer has {length} bytes; this device binds {most} (maxStorageBufferRange)"
    )]
    TooLarge {
        /// The binding's length.
        length: u64,
        /// The device's limit.
        most: u32,
    },
    /// Something that can happen on any GPU.
    #[error(transparent)]
    Gpu(#[from] yuree_gpu::Error),
}

/// Names the call that a result came from.
pub(crate) trait Check<T> {
    fn of(self, call: &'static str) -> Result<T, Error>;
}

impl<T> Check<T> for Result<T, vk::Result> {
    fn of(self, call: &'static str) -> Result<T, Error> {
        self.map_err(|result| Error::Call { call, result })
    }
}
