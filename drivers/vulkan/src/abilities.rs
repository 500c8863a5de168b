//! Holds what a kernel declares against what the device can do, since Vulkan itself does not.

use ash::vk::{self, SubgroupFeatureFlags as Subgroup};
use spirv::{Capability, ExecutionMode, Op};

use crate::Error;
use crate::format::Shader;

const HEADER_WORDS: usize = 5;
const SPIRV_1_5: u32 = 0x0001_0500;
const SPIRV_1_6: u32 = 0x0001_0600;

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
}

impl Abilities {
    /// Refuses a shader that needs anything which the device lacks, and names all of that.
    pub fn check(&self, shader: &Shader<'_>) -> Result<(), Error> {
        let limits = &self.properties.limits;
        let mut needs = self.lacks_for_code(&shader.code)?;
        let size = shader.subgroup_size;
        if size != 0 && size != self.subgroup_size && !self.can_require(size) {
            needs.push(format!("subgroups of {size} (subgroupSizeControl)"));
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
        Err(Error::Lacks { kernel: shader.name.to_owned(), need: needs.join(" and ") })
    }

    /// Whether a pipeline may ask for subgroups of `size`.
    pub fn can_require(&self, size: u32) -> bool {
        let sizes = self.other_subgroup_sizes.as_ref();
        size.is_power_of_two() && sizes.is_some_and(|sizes| sizes.contains(&size))
    }

    fn lacks_for_code(&self, code: &[u32]) -> Result<Vec<String>, yuree_gpu::Error> {
        let damaged = || yuree_gpu::Error::Damaged("a shader is not SPIR-V");
        let Some(([spirv::MAGIC_NUMBER, version, ..], mut rest)) =
            code.split_first_chunk::<HEADER_WORDS>()
        else {
            return Err(damaged());
        };
        let has_v13 = self.properties.api_version >= vk::API_VERSION_1_3;
        let mut needs = Vec::new();
        if *version > if has_v13 { SPIRV_1_6 } else { SPIRV_1_5 } {
            needs.push(format!("SPIR-V {}.{}", version >> 16, version >> 8 & 0xFF));
        }
        while let Some(first) = rest.first() {
            let (instruction, after) =
                rest.split_at_checked((first >> 16) as usize).ok_or_else(damaged)?;
            needs.extend(match (Op::from_u32(first & 0xFFFF), instruction) {
                (_, []) => return Err(damaged()),
                (Some(Op::Capability), &[_, capability]) => self.lacks_for_capability(capability),
                (Some(Op::ExecutionMode), &[_, _, mode, x, y, z])
                    if mode == ExecutionMode::LocalSize as u32 =>
                {
                    self.lacks_for_workgroup([x, y, z])
                }
                _ => None,
            });
            rest = after;
        }
        Ok(needs)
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
        let feature =
            |name: &str| (!self.features.iter().any(|it| it == name)).then(|| name.into());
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
