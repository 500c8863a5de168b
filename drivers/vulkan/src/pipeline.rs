//! Turns shaders into compute pipelines.

#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::CString;
use std::sync::Arc;

use ash::vk;

use crate::context::{Context, Owned};
use crate::error::Check;
use crate::format::Shader;
use crate::{Error, slices};

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub struct Pipeline {
    pub pipeline: Owned<vk::Pipeline>,
    pub layout: Owned<vk::PipelineLayout>,
    pub set_layout: Owned<vk::DescriptorSetLayout>,
    pub shader: Shader,
    constants: Vec<u8>,
    /// Made at the first grid that is too large for one dispatch.
    for_slices: OnceCell<Box<Self>>,
}

impl Pipeline {
    /// The executable's `constants` become specialisation constants, numbered from 0.
    pub fn new(context: &Arc<Context>, shader: Shader, constants: &[u8]) -> Result<Self, Error> {
        let abilities = &context.abilities;
        abilities.check(&shader)?;
        let set_layout = set_layout(context, &shader.bindings)?;
        let layout = layout(context, set_layout.raw, shader.constants)?;

        let words = shader.code.words();
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: whoever made the driver vouches for its modules' SPIR-V.
        let module = unsafe { context.device.create_shader_module(&info, None) };
        let module = context.own(module.of("vkCreateShaderModule")?);

        let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: id * 4, size: 4 };
        let entries: Vec<_> = (0..constants.len() as u32 / 4).map(entry).collect();
        let values = vk::SpecializationInfo::default().map_entries(&entries).data(constants);
        let name = CString::new(&*shader.name).expect("names hold no control characters");
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).module(module.raw);
        let mut stage = stage.name(&name).specialization_info(&values);
        let mut subgroups = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = abilities.required_subgroup_size(&shader) {
            subgroups.required_subgroup_size = size;
            stage = stage.push_next(&mut subgroups);
            let is_whole = shader.code.local_size().is_some_and(|[x, ..]| x.is_multiple_of(size));
            if is_whole && abilities.has("computeFullSubgroups") {
                stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
        }
        let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.raw)];
        let cache = vk::PipelineCache::null();
        // SAFETY: the device has all that the shader declares, and the layout is the compiler's.
        let made = unsafe { context.device.create_compute_pipelines(cache, &info, None) };
        let made = made.map_err(|(_, result)| result).of("vkCreateComputePipelines")?;
        let (pipeline, constants) = (context.own(made[0]), constants.into());
        Ok(Self { pipeline, layout, set_layout, shader, constants, for_slices: OnceCell::new() })
    }

    /// The same kernel, for [`slices`] of a grid. `None` if it cannot be rewritten for that.
    pub fn for_slices(&self) -> Result<Option<&Self>, Error> {
        if let Some(made) = self.for_slices.get() {
            return Ok(Some(made));
        }
        let Some(code) = slices::rewrite(&self.shader.code, self.shader.constants) else {
            return Ok(None);
        };
        let constants = self.shader.constants + slices::ADDED_CONSTANTS;
        let shader = Shader { code, constants, ..self.shader.clone() };
        let made = Self::new(&self.pipeline.context, shader, &self.constants)?;
        Ok(Some(self.for_slices.get_or_init(|| made.into())))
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
