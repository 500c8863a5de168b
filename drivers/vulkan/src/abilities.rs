//! Holds what a kernel declares against what the device can do, since Vulkan itself does not.

use ash::vk::{self, SubgroupFeatureFlags as Subgroup};
use spirv::{Capability, Op};

use crate::Error;
use crate::code::{Code, SPIRV_1_5, SPIRV_1_6};
use crate::format::Shader;
use crate::subgroups::Subgroups;

/// What a logical device can do.
pub struct Abilities {
    pub properties: vk::PhysicalDeviceProperties,
    /// The enabled features, by their names in Vulkan.
    pub features: Vec<String>,
    pub largest_allocation: u64,
    pub subgroup_size: u32,
    pub subgroup_operations: Subgroup,
    /// The sizes that a pipeline may ask for in place of the usual one.
    pub other_subgroup_sizes: Option<std::ops::RangeInclusive<u32>>,
    /// How many of those a workgroup may have.
    pub most_subgroups: u32,
}

impl Abilities {
    /// Refuses a shader that needs anything which the device lacks, and names all of that.
    pub fn check(&self, shader: &Shader) -> Result<(), Error> {
        let limits = &self.properties.limits;
        let mut needs = self.lacks_for_code(&shader.code);
        if let Some(Subgroups { size, may_be_larger }) = shader.subgroups {
            let usual = self.subgroup_size..=self.subgroup_size;
            let (least, most) = self.other_subgroup_sizes.clone().unwrap_or(usual).into_inner();
            let suits_any = least >= size && (may_be_larger || most == size);
            if !suits_any && self.required_subgroup_size(shader).is_none() {
                needs.push(format!("subgroups of {size} threads (subgroupSize)"));
            }
        }
        if shader.constants * 4 > limits.max_push_constants_size as usize {
            needs.push(format!("maxPushConstantsSize of {}", shader.constants * 4));
        }
        if shader.bindings.len() > limits.max_per_stage_descriptor_storage_buffers as usize {
            needs.push(format!("maxPerStageDescriptorStorageBuffers of {}", shader.bindings.len()));
        }
        needs.dedup();
        if needs.is_empty() {
            return Ok(());
        }
        Err(Error::Lacks { kernel: shader.name.clone(), need: needs.join(" and ") })
    }

    /// The size that the shader's pipeline should ask for, if it needs one and may ask.
    pub fn required_subgroup_size(&self, shader: &Shader) -> Option<u32> {
        let (size, sizes) = (shader.subgroups?.size, self.other_subgroup_sizes.as_ref()?);
        let threads = shader.code.local_size()?.into_iter().fold(1, u32::saturating_mul);
        let fits = threads <= size.saturating_mul(self.most_subgroups);
        (size.is_power_of_two() && sizes.contains(&size) && fits).then_some(size)
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|it| it == feature)
    }

    fn lacks_for_code(&self, code: &Code) -> Vec<String> {
        let (version, shared) = (code.version, code.shared_bytes());
        let mut needs = Vec::new();
        let has_v13 = self.properties.api_version >= vk::API_VERSION_1_3;
        if version > if has_v13 { SPIRV_1_6 } else { SPIRV_1_5 } {
            needs.push(format!("SPIR-V {}.{}", version >> 16, version >> 8 & 0xFF));
        }
        let capabilities = code.all(Op::Capability).flatten();
        needs.extend(capabilities.filter_map(|&it| self.lacks_for_capability(it)));
        needs.extend(code.local_size().and_then(|size| self.lacks_for_workgroup(size)));
        if shared > self.properties.limits.max_compute_shared_memory_size.into() {
            needs.push(format!("maxComputeSharedMemorySize of {shared}"));
        }
        needs
    }

    fn lacks_for_workgroup(&self, size: [u32; 3]) -> Option<String> {
        let limits = &self.properties.limits;
        let invocations = size.into_iter().fold(1, u32::saturating_mul);
        let fits = invocations <= limits.max_compute_work_group_invocations
            && size
                .into_iter()
                .zip(limits.max_compute_work_group_size)
                .all(|(it, most)| it <= most);
        (!fits).then(|| format!("workgroups of {size:?} (maxComputeWorkGroupSize)"))
    }

    /// Follows the table of capabilities in the appendix of Vulkan's specification.
    fn lacks_for_capability(&self, number: u32) -> Option<String> {
        use Capability::*;
        let Some(capability) = Capability::from_u32(number) else {
            return Some(format!("the SPIR-V capability {number}"));
        };
        let feature = |name: &str| (!self.has(name)).then(|| name.into());
        let subgroup = |operations| {
            let is_there = self.subgroup_operations.contains(operations);
            (!is_there).then(|| format!("VK_SUBGROUP_FEATURE_{operations:?}_BIT"))
        };
        match capability {
            Matrix | Shader => None,
            Float16 => feature("shaderFloat16"),
            Float64 => feature("shaderFloat64"),
            Int8 => feature("shaderInt8"),
            Int16 => feature("shaderInt16"),
            Int64 => feature("shaderInt64"),
            Int64Atomics => feature("shaderBufferInt64Atomics"),
            StorageBuffer8BitAccess => feature("storageBuffer8BitAccess"),
            StorageBuffer16BitAccess => feature("storageBuffer16BitAccess"),
            StoragePushConstant8 => feature("storagePushConstant8"),
            StoragePushConstant16 => feature("storagePushConstant16"),
            UniformAndStorageBuffer8BitAccess => feature("uniformAndStorageBuffer8BitAccess"),
            UniformAndStorageBuffer16BitAccess => feature("uniformAndStorageBuffer16BitAccess"),
            VariablePointers => feature("variablePointers"),
            VariablePointersStorageBuffer => feature("variablePointersStorageBuffer"),
            VulkanMemoryModel => feature("vulkanMemoryModel"),
            VulkanMemoryModelDeviceScope => feature("vulkanMemoryModelDeviceScope"),
            CooperativeMatrixKHR => feature("cooperativeMatrix"),
            DotProduct
            | DotProductInputAll
            | DotProductInput4x8Bit
            | DotProductInput4x8BitPacked => feature("shaderIntegerDotProduct"),
            GroupNonUniform => subgroup(Subgroup::BASIC),
            GroupNonUniformVote => subgroup(Subgroup::VOTE),
            GroupNonUniformArithmetic => subgroup(Subgroup::ARITHMETIC),
            GroupNonUniformBallot => subgroup(Subgroup::BALLOT),
            GroupNonUniformShuffle => subgroup(Subgroup::SHUFFLE),
            GroupNonUniformShuffleRelative => subgroup(Subgroup::SHUFFLE_RELATIVE),
            GroupNonUniformClustered => subgroup(Subgroup::CLUSTERED),
            GroupNonUniformQuad => subgroup(Subgroup::QUAD),
            other => Some(format!("the SPIR-V capability {other:?}")),
        }
    }
}
