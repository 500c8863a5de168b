//! A logical device, and handles that destroy themselves.

#![allow(unsafe_code)]

use std::sync::Arc;

use ash::vk;

use crate::abilities::Abilities;
use crate::instance::{Adapter, Instance};
use crate::{Error, features};

/// An application's own Vulkan device, for [`on_shared_device`](crate::on_shared_device).
#[derive(Clone, Copy)]
pub struct SharedDevice<'a> {
    /// The instance, made for the physical device's version of Vulkan up to 1.3.
    pub instance: &'a ash::Instance,
    /// The physical device, which has Vulkan 1.2 or later.
    pub physical_device: vk::PhysicalDevice,
    /// The logical device.
    pub device: &'a ash::Device,
    /// The family of `queue`.
    pub queue_family: u32,
    /// A queue that can compute.
    pub queue: vk::Queue,
    /// The device's enabled features, such as `shaderInt8`. Kernels that need others are refused.
    pub features: &'a [&'a str],
}

pub struct Context {
    pub device: ash::Device,
    pub queue: vk::Queue,
    pub queue_family: u32,
    pub abilities: Abilities,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    /// `None` if the device is the application's.
    own_instance: Option<Arc<Instance>>,
}

impl Context {
    pub fn open(instance: &Arc<Instance>, adapter: &Adapter) -> Result<Self, Error> {
        let (device, features) = features::create_device(&instance.raw, adapter)?;
        // SAFETY: the device was made just now from this adapter, with one queue of this family.
        let mut context = unsafe {
            Self::on(SharedDevice {
                instance: &instance.raw,
                physical_device: adapter.raw,
                device: &device,
                queue_family: adapter.queue_family,
                queue: device.get_device_queue(adapter.queue_family, 0),
                features: &features,
            })
        };
        context.own_instance = Some(instance.clone());
        Ok(context)
    }

    /// # Safety
    /// The fields of `shared` must be what they say, and outlive the context.
    pub unsafe fn on(shared: SharedDevice<'_>) -> Self {
        let SharedDevice { instance, physical_device, queue, queue_family, .. } = shared;
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut control = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut v11);
        if shared.features.contains(&"subgroupSizeControl") {
            query = query.push_next(&mut control);
        }
        // SAFETY: the handles are valid, and the chain holds only structures that the device knows.
        let memory = unsafe {
            instance.get_physical_device_properties2(physical_device, &mut query);
            instance.get_physical_device_memory_properties(physical_device)
        };
        let properties = query.properties;
        let stages = control.required_subgroup_size_stages;
        let abilities = Abilities {
            properties,
            features: shared.features.iter().map(|&name| name.to_owned()).collect(),
            largest_allocation: v11.max_memory_allocation_size,
            subgroup_size: v11.subgroup_size,
            subgroup_operations: v11.subgroup_supported_operations,
            other_subgroup_sizes: stages
                .contains(vk::ShaderStageFlags::COMPUTE)
                .then_some(control.min_subgroup_size..=control.max_subgroup_size),
            most_subgroups: control.max_compute_workgroup_subgroups,
        };
        let device = shared.device.clone();
        Self { device, queue, queue_family, abilities, memory, own_instance: None }
    }

    /// Takes charge of a handle that was just made on this device.
    pub fn own<T: Destroy>(self: &Arc<Self>, raw: T) -> Owned<T> {
        Owned { raw, context: self.clone() }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.own_instance.is_some() {
            // SAFETY: each object of the device holds the context, so none is left.
            unsafe { self.device.destroy_device(None) };
        }
    }
}

/// A handle that is destroyed when it is dropped, which must be after the work that uses it.
pub struct Owned<T: Destroy> {
    pub raw: T,
    pub context: Arc<Context>,
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is of this device, and the queue keeps it until its work is done.
        unsafe { self.raw.destroy(&self.context.device) };
    }
}

pub trait Destroy: Copy {
    /// # Safety
    /// The handle must be of `device`, and not be used again by the host or the device.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroyers {
    ($($handle:ident $function:ident)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller promises just what Vulkan asks.
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destroyers! {
    Buffer destroy_buffer
    CommandPool destroy_command_pool
    DescriptorPool destroy_descriptor_pool
    DescriptorSetLayout destroy_descriptor_set_layout
    DeviceMemory free_memory
    Fence destroy_fence
    Pipeline destroy_pipeline
    PipelineLayout destroy_pipeline_layout
    ShaderModule destroy_shader_module
}
