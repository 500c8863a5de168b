//! Blocks of memory, each with one buffer over all of it.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk::{self, Handle, MemoryPropertyFlags as Flags};
use yuree_core::memory::Span;
use yuree_gpu::Place;

use crate::Error;
use crate::context::{Context, Owned};
use crate::error::Check;

const MAPPABLE: Flags =
    Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());
/// The host reads uncached memory very slowly.
const CACHED: Flags = Flags::from_raw(MAPPABLE.as_raw() | Flags::HOST_CACHED.as_raw());
const UNIFIED: Flags = Flags::from_raw(CACHED.as_raw() | Flags::DEVICE_LOCAL.as_raw());

/// Kinds of memory, best first. Vulkan promises that a buffer can have the last of each list.
pub type Kinds = &'static [Flags];
/// For tensors: mapped where the host and the device share their memory.
pub const SHARED_OR_LOCAL: Kinds = &[UNIFIED, Flags::DEVICE_LOCAL];
/// For tensors, never mapped.
pub const LOCAL: Kinds = &[Flags::DEVICE_LOCAL];
/// For staging, always mapped.
pub const HOST: Kinds = &[CACHED, MAPPABLE];

pub struct Block {
    buffer: Owned<vk::Buffer>,
    _memory: Owned<vk::DeviceMemory>,
    mapping: Option<NonNull<[Cell<u8>]>>,
}

// SAFETY: the mapping belongs to the block alone, and is valid on any thread.
unsafe impl Send for Block {}

impl Block {
    pub fn new(context: &Arc<Context>, length: u64, kinds: Kinds) -> Result<Self, Error> {
        use vk::BufferUsageFlags as Usage;
        let device = &context.device;
        let too_large = Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        if length > context.abilities.largest_allocation {
            return too_large.of("vkAllocateMemory");
        }
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(length).usage(usage);
        // SAFETY: `info` is valid, as lengths are never 0.
        let buffer =
            context.own(unsafe { device.create_buffer(&info, None) }.of("vkCreateBuffer")?);
        // SAFETY: the buffer is of this device.
        let needs = unsafe { device.get_buffer_memory_requirements(buffer.raw) };
        let Some((index, kind)) = memory_type(context, needs, kinds) else {
            return too_large.of("vkAllocateMemory");
        };

        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
        // SAFETY: the type exists, and its heap is at least this large.
        let memory = unsafe { device.allocate_memory(&info.memory_type_index(index), None) };
        let memory = context.own(memory.of("vkAllocateMemory")?);
        // SAFETY: the memory meets the buffer's requirements.
        unsafe { device.bind_buffer_memory(buffer.raw, memory.raw, 0) }.of("vkBindBufferMemory")?;
        let mut mapping = None;
        if kind.contains(MAPPABLE) {
            // SAFETY: the memory is visible to the host, and not yet mapped.
            let start = unsafe { device.map_memory(memory.raw, 0, length, Default::default()) };
            let start = NonNull::new(start.of("vkMapMemory")?.cast());
            mapping = start.map(|start| NonNull::slice_from_raw_parts(start, length as usize));
        }
        Ok(Self { buffer, _memory: memory, mapping })
    }

    /// The number that places have for the block.
    pub fn id(&self) -> u64 {
        self.buffer.raw.as_raw()
    }

    /// The bytes of `place`, if the block is mapped. No work on them may be under way.
    pub fn mapped(&self, place: Place) -> Option<Span<'_>> {
        // SAFETY: the mapping lasts as long as the memory, and cells allow the device's writes.
        Span::of_cells(unsafe { self.mapping?.as_ref() }).slice(place.offset, place.length).ok()
    }
}

pub fn buffer_of(place: Place) -> vk::Buffer {
    vk::Buffer::from_raw(place.block)
}

fn memory_type(
    context: &Context,
    needs: vk::MemoryRequirements,
    kinds: Kinds,
) -> Option<(u32, Flags)> {
    kinds.iter().find_map(|&kind| {
        let mut types = (0..).zip(context.memory.memory_types_as_slice());
        let (index, _) = types.find(|&(index, candidate)| {
            needs.memory_type_bits >> index & 1 != 0
                && candidate.property_flags.contains(kind)
                && context.memory.memory_heaps[candidate.heap_index as usize].size >= needs.size
        })?;
        Some((index, kind))
    })
}
