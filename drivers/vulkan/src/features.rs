//! The optional features that kernels use.
//!
//! A device is made before any module is seen, so it gets every one of these that it supports.

#![allow(unsafe_code)]

use std::ffi::CStr;

use ash::ext::subgroup_size_control;
use ash::khr::{cooperative_matrix, maintenance4, portability_subset, shader_integer_dot_product};
use ash::vk;

use crate::Error;
use crate::error::Check;
use crate::instance::{Adapter, is_among};

/// Extensions that became part of Vulkan 1.3.
const PROMOTED: [&CStr; 3] =
    [maintenance4::NAME, shader_integer_dot_product::NAME, subgroup_size_control::NAME];
/// A device that has the last must have it enabled.
const OTHERS: [&CStr; 2] = [cooperative_matrix::NAME, portability_subset::NAME];

#[derive(Default)]
struct Features {
    core: vk::PhysicalDeviceFeatures2<'static>,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    maintenance: vk::PhysicalDeviceMaintenance4Features<'static>,
    products: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    subgroups: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    matrix: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
}

/// Makes a device with one queue, and gives the names of the features that it has enabled.
pub fn create_device(
    instance: &ash::Instance,
    adapter: &Adapter,
) -> Result<(ash::Device, Vec<&'static str>), Error> {
    // SAFETY: the adapter comes from this instance.
    let known = unsafe { instance.enumerate_device_extension_properties(adapter.raw) }
        .of("vkEnumerateDeviceExtensionProperties")?;
    let has_v13 = adapter.properties.api_version >= vk::API_VERSION_1_3;
    let wanted = OTHERS.iter().chain(PROMOTED.iter().filter(|_| !has_v13));
    let extensions = Vec::from_iter(wanted.copied().filter(|name| is_among(&known, name)));
    let has = |name: &CStr| extensions.contains(&name) || has_v13 && PROMOTED.contains(&name);

    let mut supported = Features::default();
    let mut query = supported.chain(has);
    // SAFETY: the chain holds only structures that this device knows.
    unsafe { instance.get_physical_device_features2(adapter.raw, &mut query) };
    supported.core.features = query.features;

    let (mut enabled, names) = supported.useful();
    let mut chain = enabled.chain(has);
    let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family);
    let queues = [queue.queue_priorities(&[1.0])];
    let extensions = Vec::from_iter(extensions.iter().map(|name| name.as_ptr()));
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let info = info.enabled_extension_names(&extensions).push_next(&mut chain);
    // SAFETY: `info` asks only for what the device supports.
    let device = unsafe { instance.create_device(adapter.raw, &info, None) };
    Ok((device.of("vkCreateDevice")?, names))
}

impl Features {
    fn chain(&mut self, has: impl Fn(&CStr) -> bool) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = self.core.push_next(&mut self.v11).push_next(&mut self.v12);
        if has(maintenance4::NAME) {
            chain = chain.push_next(&mut self.maintenance);
        }
        if has(shader_integer_dot_product::NAME) {
            chain = chain.push_next(&mut self.products);
        }
        if has(subgroup_size_control::NAME) {
            chain = chain.push_next(&mut self.subgroups);
        }
        if has(cooperative_matrix::NAME) {
            chain = chain.push_next(&mut self.matrix);
        }
        chain
    }

    /// Those of the features that kernels can use, and their names.
    fn useful(&self) -> (Self, Vec<&'static str>) {
        let (mut useful, mut names) = (Self::default(), Vec::new());
        macro_rules! keep {
            ($($($field:ident).+ $name:literal)*) => {$(
                useful.$($field).+ = self.$($field).+;
                names.extend((self.$($field).+ == vk::TRUE).then_some($name));
            )*};
        }
        keep! {
            core.features.shader_float64 "shaderFloat64"
            core.features.shader_int16 "shaderInt16"
            core.features.shader_int64 "shaderInt64"
            v11.storage_buffer16_bit_access "storageBuffer16BitAccess"
            v11.storage_push_constant16 "storagePushConstant16"
            v11.uniform_and_storage_buffer16_bit_access "uniformAndStorageBuffer16BitAccess"
            v11.variable_pointers "variablePointers"
            v11.variable_pointers_storage_buffer "variablePointersStorageBuffer"
            v12.shader_buffer_int64_atomics "shaderBufferInt64Atomics"
            v12.shader_float16 "shaderFloat16"
            v12.shader_int8 "shaderInt8"
            v12.shader_subgroup_extended_types "shaderSubgroupExtendedTypes"
            v12.storage_buffer8_bit_access "storageBuffer8BitAccess"
            v12.storage_push_constant8 "storagePushConstant8"
            v12.uniform_and_storage_buffer8_bit_access "uniformAndStorageBuffer8BitAccess"
            v12.vulkan_memory_model "vulkanMemoryModel"
            v12.vulkan_memory_model_device_scope "vulkanMemoryModelDeviceScope"
            subgroups.compute_full_subgroups "computeFullSubgroups"
            maintenance.maintenance4 "maintenance4"
            products.shader_integer_dot_product "shaderIntegerDotProduct"
            subgroups.subgroup_size_control "subgroupSizeControl"
            matrix.cooperative_matrix "cooperativeMatrix"
        }
        (useful, names)
    }
}
