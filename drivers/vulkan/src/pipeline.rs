//! Turns shaders into compute pipelines.

#![allow(unsafe_code)]

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;

use crate::Error;
use crate::context::{Context, Owned};
use crate::error::Check;
use crate::format::Shader;

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub struct Pipeline {
    pub pipeline: Owned<vk::Pipeline>,
    pub layout: Owned<vk::PipelineLayout>,
    pub set_layout: Owned<vk::DescriptorSetLayout>,
    pub bindings: Vec<u32>,
}

impl Pipeline {
    /// The executable's `constants` become specialisation constants, numbered from 0.
    pub fn new(context: &Arc<Context>, shader: &Shader, constants: &[u8]) -> Result<Self, Error> {
        context.abilities.check(shader)?;
        let set_layout = set_layout(context, &shader.bindings)?;
        let layout = layout(context, set_layout.raw, shader.constants)?;

        let info = vk::ShaderModuleCreateInfo::default().code(&shader.code);
        // SAFETY: whoever made the driver vouches for its modules' SPIR-V.
        let module = unsafe { context.device.create_shader_module(&info, None) };
        let module = context.own(module.of("vkCreateShaderModule")?);

        let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: id * 4, size: 4 };
        let entries: Vec<_> = (0..constants.len() as u32 / 4).map(entry).collect();
        let values = vk::SpecializationInfo::default().map_entries(&entries).data(constants);
        let name = CString::new(shader.name).expect("names hold no control characters");
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).module(module.raw);
        let mut stage = stage.name(&name).specialization_info(&values);
        let mut subgroups = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(shader.subgroup_size);
        if context.abilities.can_require(shader.subgroup_size) {
            stage = stage.push_next(&mut subgroups);
        }
        let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.raw)];
        let cache = vk::PipelineCache::null();
        // SAFETY: the device has all that the shader declares, and the layout is the compiler's.
        let made = unsafe { context.device.create_compute_pipelines(cache, &info, None) };
        let made = made.map_err(|(_, result)| result).of("vkCreateComputePipelines")?;
        let bindings = shader.bindings.clone();
        Ok(Self { pipeline: context.own(made[0]), layout, set_layout, bindings })
    }
}

fn set_layout(
    context: &Arc<Context>,
    numbers: &[u32],
) -> Result<Owned<vk::DescriptorSetLayout>, Error> {
    let buffer = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(COMPUTE);
    let buffer = buffer.descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
    let bindings: Vec<_> = numbers.iter().map(|&number| buffer.binding(number)).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: the number of bindings is within the device's limit.
    let layout = unsafe { context.device.create_descriptor_set_layout(&info, None) };
    Ok(context.own(layout.of("vkCreateDescriptorSetLayout")?))
}

fn layout(
    context: &Arc<Context>,
    set: vk::DescriptorSetLayout,
    constants: usize,
) -> Result<Owned<vk::PipelineLayout>, Error> {
    let range =
        vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size: constants as u32 * 4 };
    let (sets, range) = ([set], (constants != 0).then_some(range));
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
    let info = info.push_constant_ranges(range.as_slice());
    // SAFETY: the set layout is alive, and the range is within the device's limit.
    let layout = unsafe { context.device.create_pipeline_layout(&info, None) };
    Ok(context.own(layout.of("vkCreatePipelineLayout")?))
}
