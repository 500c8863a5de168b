//! Records a plan as a command buffer.

#![allow(unsafe_code)]

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};
use yuree_gpu::{Launch, Place, Plan, Step};

use crate::Error;
use crate::context::{Context, Owned};
use crate::error::Check;
use crate::memory::buffer_of;
use crate::pipeline::Pipeline;
use crate::slices::slices;
use crate::staging::Staging;

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
/// Keeps a grid that no tensor needs from filling the host's memory with commands.
const MOST_SLICES: usize = 1 << 16;

/// A command buffer and its descriptors. It must outlive the work that it stands for.
pub struct Recording {
    pub(crate) commands: vk::CommandBuffer,
    descriptors: Option<Owned<vk::DescriptorPool>>,
    pool: Arc<Owned<vk::CommandPool>>,
}

/// What the steps of a plan refer to.
pub struct Recorder<'a> {
    pub pool: &'a Arc<Owned<vk::CommandPool>>,
    pub pipelines: &'a [Pipeline],
    pub staging: &'a Staging,
}

impl Recorder<'_> {
    pub fn record(
        &self,
        plan: &Plan,
        usage: vk::CommandBufferUsageFlags,
    ) -> Result<Recording, Error> {
        let device = &self.context().device;
        let descriptors = self.descriptor_pool(plan)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool.raw);
        // SAFETY: the pool is used only through the one backend that has it.
        let made = unsafe { device.allocate_command_buffers(&info.command_buffer_count(1)) };
        let commands = made.of("vkAllocateCommandBuffers")?[0];
        let recording = Recording { commands, descriptors, pool: self.pool.clone() };

        let info = vk::CommandBufferBeginInfo::default().flags(usage);
        // SAFETY: the command buffer is new.
        unsafe { device.begin_command_buffer(commands, &info) }.of("vkBeginCommandBuffer")?;
        // The outer barriers also order the plan with an application's own work on the queue.
        let mut before = Stages::ALL_COMMANDS;
        for step in plan.steps() {
            let is_launch = matches!(step, Step::Launch(_));
            let stage = if is_launch { Stages::COMPUTE_SHADER } else { Stages::TRANSFER };
            self.barrier(commands, before, Stages::COMPUTE_SHADER | Stages::TRANSFER);
            self.step(&recording, plan, step)?;
            before = stage;
        }
        self.barrier(commands, Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
        // SAFETY: the command buffer is recording.
        unsafe { device.end_command_buffer(commands) }.of("vkEndCommandBuffer")?;
        Ok(recording)
    }

    fn step(&self, recording: &Recording, plan: &Plan, step: &Step) -> Result<(), Error> {
        let (device, commands) = (&self.context().device, recording.commands);
        let (source, target) = match *step {
            Step::Byte { target, value } => (self.staging.byte(value), target),
            Step::Copy { source, target } => (source, target),
            Step::Fill { target, word } => {
                let Place { offset, length, .. } = target;
                // SAFETY: the range is whole words, inside a live buffer.
                unsafe {
                    device.cmd_fill_buffer(commands, buffer_of(target), offset, length, word)
                };
                return Ok(());
            }
            Step::Launch(ref launch) => return self.launch(recording, plan, launch),
        };
        let size = source.length;
        let region = vk::BufferCopy { src_offset: source.offset, dst_offset: target.offset, size };
        // SAFETY: the ranges are inside live buffers, are not empty, and do not overlap.
        unsafe {
            device.cmd_copy_buffer(commands, buffer_of(source), buffer_of(target), &[region])
        };
        Ok(())
    }

    fn launch(&self, recording: &Recording, plan: &Plan, launch: &Launch) -> Result<(), Error> {
        let (pipeline, (bindings, constants)) =
            (&self.pipelines[launch.kernel], plan.arguments(launch));
        let grid = launch.workgroups;
        let most = self.context().abilities.properties.limits.max_compute_work_group_count;
        if slices(grid, most).nth(1).is_none() {
            self.bind(recording, pipeline, bindings)?;
            self.dispatch(recording, pipeline, constants, grid);
            return Ok(());
        }
        let too_large =
            || yuree_gpu::Error::Grid { kernel: pipeline.shader.name.clone(), given: grid, most };
        if slices(grid, most).nth(MOST_SLICES).is_some() {
            return Err(too_large().into());
        }
        let pipeline = pipeline.for_slices()?.ok_or_else(too_large)?;
        self.bind(recording, pipeline, bindings)?;
        for (start, size) in slices(grid, most) {
            self.dispatch(recording, pipeline, &[constants, &start, &grid].concat(), size);
        }
        Ok(())
    }

    fn bind(
        &self,
        recording: &Recording,
        pipeline: &Pipeline,
        bindings: &[Place],
    ) -> Result<(), Error> {
        let (device, commands) = (&self.context().device, recording.commands);
        let pool = recording.descriptors.as_ref().filter(|_| !bindings.is_empty());
        let set = pool.map(|pool| self.descriptor_set(pool.raw, pipeline, bindings)).transpose()?;
        // SAFETY: the set is that of the pipeline's layout.
        unsafe {
            device.cmd_bind_pipeline(commands, COMPUTE, pipeline.pipeline.raw);
            if let Some(set) = set {
                device.cmd_bind_descriptor_sets(
                    commands,
                    COMPUTE,
                    pipeline.layout.raw,
                    0,
                    &[set],
                    &[],
                );
            }
        }
        Ok(())
    }

    fn dispatch(
        &self,
        recording: &Recording,
        pipeline: &Pipeline,
        constants: &[u32],
        [x, y, z]: [u32; 3],
    ) {
        let (device, commands) = (&self.context().device, recording.commands);
        let (stage, constants) = (vk::ShaderStageFlags::COMPUTE, bytemuck::cast_slice(constants));
        // SAFETY: the pipeline is bound, the constants are those of its layout, and the grid is
        // within the device's limits.
        unsafe {
            if !constants.is_empty() {
                device.cmd_push_constants(commands, pipeline.layout.raw, stage, 0, constants);
            }
            device.cmd_dispatch(commands, x, y, z);
        }
    }

    /// A pool with just enough for the plan, if it binds anything.
    fn descriptor_pool(&self, plan: &Plan) -> Result<Option<Owned<vk::DescriptorPool>>, Error> {
        let counts = plan.steps().iter().filter_map(|step| match step {
            Step::Launch(launch) => Some(plan.arguments(launch).0.len() as u32),
            _ => None,
        });
        let sizes =
            [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: counts.clone().sum() }];
        if sizes[0].descriptor_count == 0 {
            return Ok(None);
        }
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(counts.count() as u32);
        // SAFETY: neither count is 0.
        let pool =
            unsafe { self.context().device.create_descriptor_pool(&info.pool_sizes(&sizes), None) };
        Ok(Some(self.context().own(pool.of("vkCreateDescriptorPool")?)))
    }

    fn descriptor_set(
        &self,
        pool: vk::DescriptorPool,
        pipeline: &Pipeline,
        bindings: &[Place],
    ) -> Result<vk::DescriptorSet, Error> {
        let device = &self.context().device;
        let ranges: Vec<_> = bindings.iter().map(|&it| self.range(it)).collect::<Result<_, _>>()?;
        let layouts = [pipeline.set_layout.raw];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
        // SAFETY: the pool and the layout are alive.
        let sets = unsafe { device.allocate_descriptor_sets(&info.set_layouts(&layouts)) };
        let set = sets.of("vkAllocateDescriptorSets")?[0];
        let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(STORAGE);
        let writes = pipeline.shader.bindings.iter().zip(ranges.chunks(1));
        let writes = writes.map(|(&number, range)| write.dst_binding(number).buffer_info(range));
        // SAFETY: the set is not in use, and each range is one that the device can bind.
        unsafe { device.update_descriptor_sets(&writes.collect::<Vec<_>>(), &[]) };
        Ok(set)
    }

    fn range(&self, place: Place) -> Result<vk::DescriptorBufferInfo, Error> {
        let limits = &self.context().abilities.properties.limits;
        let (alignment, most) =
            (limits.min_storage_buffer_offset_alignment, limits.max_storage_buffer_range);
        let place = if place.length == 0 { self.staging.nothing() } else { place };
        // Kernels reach bytes through whole words, and every buffer ends on one.
        let range = (place.offset + place.length).next_multiple_of(4) - place.offset;
        if !place.offset.is_multiple_of(alignment) {
            return Err(Error::Misaligned { offset: place.offset, alignment });
        }
        if range > most.into() {
            return Err(Error::TooLarge { length: place.length, most });
        }
        Ok(vk::DescriptorBufferInfo { buffer: buffer_of(place), offset: place.offset, range })
    }

    fn barrier(&self, commands: vk::CommandBuffer, before: Stages, after: Stages) {
        let barrier = vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE);
        let barrier = [barrier.dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        let (device, flags) = (&self.context().device, vk::DependencyFlags::empty());
        // SAFETY: the command buffer is recording, and a compute queue has all of these stages.
        unsafe { device.cmd_pipeline_barrier(commands, before, after, flags, &barrier, &[], &[]) };
    }

    fn context(&self) -> &Arc<Context> {
        &self.pool.context
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // SAFETY: the command buffer is of this pool, and its work is done.
        unsafe { self.pool.context.device.free_command_buffers(self.pool.raw, &[self.commands]) };
    }
}
