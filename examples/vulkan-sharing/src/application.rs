//! Stands for a renderer: a Vulkan device and one mapped buffer, made with no help from Yuree.

use std::error::Error;

use yuree_vulkan::ash::{self, vk};

type Values = [f32; 4];

pub struct Application {
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    pub queue_family: u32,
    pub queue: vk::Queue,
    pub buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    mapping: *mut Values,
    _entry: ash::Entry,
}

impl Application {
    pub fn new(values: Values) -> Result<Self, Box<dyn Error>> {
        // SAFETY: each object is made from live ones, as Vulkan's specification allows.
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None)?;
            let physical_device =
                *instance.enumerate_physical_devices()?.first().ok_or("no GPU")?;

            let families = instance.get_physical_device_queue_family_properties(physical_device);
            let computes =
                |it: &vk::QueueFamilyProperties| it.queue_flags.contains(vk::QueueFlags::COMPUTE);
            let queue_family = families.iter().position(computes).ok_or("no compute queue")? as u32;
            let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family);
            let queues = [queue.queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(physical_device, &info, None)?;
            let queue = device.get_device_queue(queue_family, 0);

            use vk::BufferUsageFlags as Usage;
            let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
            let info =
                vk::BufferCreateInfo::default().size(size_of::<Values>() as u64).usage(usage);
            let buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let mappable =
                vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let types =
                instance.get_physical_device_memory_properties(physical_device).memory_types;
            let (index, _) = (0..)
                .zip(types)
                .find(|(at, it)| {
                    needs.memory_type_bits >> at & 1 != 0 && it.property_flags.contains(mappable)
                })
                .ok_or("no mappable memory")?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            let memory = device.allocate_memory(&info.memory_type_index(index), None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let mapping =
                device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<Values>();
            mapping.write(values);

            Ok(Self {
                instance,
                physical_device,
                device,
                queue_family,
                queue,
                buffer,
                memory,
                mapping,
                _entry: entry,
            })
        }
    }

    pub fn values(&self) -> Values {
        // SAFETY: the memory is mapped, and a call's work is done when it returns.
        unsafe { self.mapping.read() }
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        // SAFETY: Yuree's device has been dropped, so nothing uses these any more.
        unsafe {
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
