//! Lists and opens devices.

#![allow(unsafe_code)]

use std::sync::Arc;

use ash::vk::{self, Handle};
use yuree_core::hal::{Device, Driver, Unavailable};
use yuree_gpu::{Backend, Place};

use crate::context::Context;
use crate::instance::{Instance, Listener};
use crate::{Error, SharedDevice, VulkanBackend, VulkanDevice, memory};

/// The Vulkan driver. It loads nothing until it is asked for its devices.
pub struct Vulkan {
    listener: Option<Listener>,
    kinds: memory::Kinds,
    instance: Option<Arc<Instance>>,
    /// What the [`Driver`] last lent out.
    device: Option<VulkanDevice>,
    error: Option<Error>,
}

impl Vulkan {
    /// A driver that uses the system's Vulkan loader.
    ///
    /// # Safety
    /// Its devices give modules' SPIR-V to the GPU's own compiler, and run it with no bounds checks,
    /// so every module loaded on them must be trusted as native code would be.
    pub const unsafe fn new() -> Self {
        let kinds = memory::SHARED_OR_LOCAL;
        Self { listener: None, kinds, instance: None, device: None, error: None }
    }

    /// Turns on Khronos's validation layer, with its checks of synchronisation, and gives each of
    /// its warnings and errors to `listener`.
    pub fn with_validation(self, listener: fn(&str)) -> Self {
        Self { listener: Some(listener), instance: None, ..self }
    }

    /// Reaches tensors only through staging memory, as on a discrete GPU, even where they could be
    /// mapped.
    pub fn with_staging(self) -> Self {
        Self { kinds: memory::LOCAL, ..self }
    }

    /// A description of each device: real GPUs first, and at least one.
    pub fn list(&mut self) -> Result<Vec<String>, Error> {
        Ok(self.instance()?.adapters()?.iter().map(|adapter| adapter.description()).collect())
    }

    /// The device at position `index` of that list.
    pub fn device(&mut self, index: usize) -> Result<VulkanDevice, Error> {
        let instance = self.instance()?;
        let adapters = instance.adapters()?;
        let unknown = yuree_gpu::Error::UnknownDevice { index, count: adapters.len() };
        let context = Context::open(&instance, adapters.get(index).ok_or(unknown)?)?;
        VulkanBackend::new(context, self.kinds).map(VulkanDevice::new)
    }

    fn instance(&mut self) -> Result<Arc<Instance>, Error> {
        let known = self.instance.take();
        let instance = known.map_or_else(|| Instance::new(self.listener).map(Arc::new), Ok)?;
        Ok(self.instance.insert(instance).clone())
    }
}

impl Driver for Vulkan {
    fn name(&self) -> &'static str {
        VulkanBackend::NAME
    }

    fn formats(&self) -> &'static [&'static str] {
        VulkanBackend::FORMATS
    }

    fn devices(&mut self, visit: &mut dyn FnMut(&str)) -> Result<(), Unavailable<'_>> {
        yuree_gpu::visit_devices(self.list(), visit, &mut self.error)
    }

    fn open(&mut self, index: usize) -> Result<&mut dyn Device, Unavailable<'_>> {
        yuree_gpu::lend_device(self.device(index), &mut self.device, &mut self.error)
    }
}

/// A device that works on a queue of the application's own Vulkan device.
///
/// Its work comes after all that was submitted to the queue before a call, and is done when the
/// call returns.
///
/// # Safety
/// As for [`Vulkan::new`]. Also, the fields of `shared` must be what they say and outlive the
/// result, and nothing else may use the queue while the result is in a call or is being dropped.
pub unsafe fn on_shared_device(shared: SharedDevice<'_>) -> Result<VulkanDevice, Error> {
    // SAFETY: the caller's promise covers this.
    let context = unsafe { Context::on(shared) };
    VulkanBackend::new(context, memory::SHARED_OR_LOCAL).map(VulkanDevice::new)
}

/// The token that a [`DeviceTensor`](yuree_core::DeviceTensor) needs to lie in the `length` bytes
/// at `offset` of the application's `buffer`.
///
/// # Safety
/// The buffer must be of the device given to [`on_shared_device`], be usable on its queue for
/// storage and as both ends of transfers, hold the range rounded up to a multiple of 4 bytes, and
/// outlive `device`.
pub unsafe fn import_buffer(
    device: &mut VulkanDevice,
    buffer: vk::Buffer,
    offset: u64,
    length: u64,
) -> u64 {
    // SAFETY: such a buffer is just like one of the backend's own blocks.
    unsafe { device.import(Place { block: buffer.as_raw(), offset, length }) }
}
