//! The loader, the instance and its physical devices.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};

use ash::ext::{debug_utils, validation_features};
use ash::khr::portability_enumeration;
use ash::vk;

use crate::Error;
use crate::error::Check;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
const PREFERRED_FIRST: [vk::PhysicalDeviceType; 5] = [
    vk::PhysicalDeviceType::DISCRETE_GPU,
    vk::PhysicalDeviceType::INTEGRATED_GPU,
    vk::PhysicalDeviceType::VIRTUAL_GPU,
    vk::PhysicalDeviceType::OTHER,
    vk::PhysicalDeviceType::CPU,
];

/// Is given each warning and error of the validation layer, on any thread.
pub type Listener = fn(&str);

pub struct Instance {
    pub raw: ash::Instance,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    entry: ash::Entry,
}

/// A physical device that can run kernels.
pub struct Adapter {
    pub raw: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub queue_family: u32,
}

impl Instance {
    pub fn new(listener: Option<Listener>) -> Result<Self, Error> {
        // SAFETY: the system's Vulkan loader is sound to load, and `entry` outlives all made from it.
        let entry = unsafe { ash::Entry::load() }?;
        let application = vk::ApplicationInfo::default().engine_name(c"Yuree");
        let application = application.api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);

        let layers = [VALIDATION_LAYER.as_ptr()];
        let mut extensions = Vec::new();
        // SAFETY: no layer is named.
        let known = unsafe { entry.enumerate_instance_extension_properties(None) }
            .of("vkEnumerateInstanceExtensionProperties")?;
        // Without this, the loader hides devices that translate to another API, as MoltenVK's do.
        if is_among(&known, portability_enumeration::NAME) {
            extensions.push(portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if listener.is_some() {
            extensions.extend([debug_utils::NAME.as_ptr(), validation_features::NAME.as_ptr()]);
            info = info.enabled_layer_names(&layers).push_next(&mut checks);
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: `info` and all that it points to are alive and valid.
        let raw = match unsafe { entry.create_instance(&info, None) } {
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => return Err(Error::NoDevice),
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => return Err(Error::NoValidationLayer),
            other => other.of("vkCreateInstance")?,
        };
        let mut instance = Self { raw, messenger: None, entry };
        instance.messenger = listener.map(|listener| instance.listen(listener)).transpose()?;
        Ok(instance)
    }

    /// The devices, with real GPUs before those that are emulated. There is at least one.
    pub fn adapters(&self) -> Result<Vec<Adapter>, Error> {
        // SAFETY: the instance is alive.
        let devices = match unsafe { self.raw.enumerate_physical_devices() } {
            // The loader says so when its drivers find none of their hardware.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            other => other.of("vkEnumeratePhysicalDevices")?,
        };
        let mut adapters: Vec<_> = devices.into_iter().filter_map(|it| self.adapter(it)).collect();
        adapters.sort_by_key(|adapter| {
            PREFERRED_FIRST.iter().take_while(|&&it| it != adapter.properties.device_type).count()
        });
        if adapters.is_empty() { Err(Error::NoDevice) } else { Ok(adapters) }
    }

    fn adapter(&self, raw: vk::PhysicalDevice) -> Option<Adapter> {
        // SAFETY: the device comes from this instance.
        let (properties, families) = unsafe {
            let families = self.raw.get_physical_device_queue_family_properties(raw);
            (self.raw.get_physical_device_properties(raw), families)
        };
        let family =
            families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let adapter = Adapter { raw, properties, queue_family: family? as u32 };
        (properties.api_version >= vk::API_VERSION_1_2).then_some(adapter)
    }

    fn listen(&self, listener: Listener) -> Result<vk::DebugUtilsMessengerEXT, Error> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(forward))
            .user_data(listener as *mut c_void);
        // SAFETY: the extension is enabled, and `forward` gets the user data that it expects.
        unsafe { self.debug_utils().create_debug_utils_messenger(&info, None) }
            .of("vkCreateDebugUtilsMessengerEXT")
    }

    fn debug_utils(&self) -> debug_utils::Instance {
        debug_utils::Instance::new(&self.entry, &self.raw)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: each device holds its instance, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug_utils().destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

impl Adapter {
    pub fn description(&self) -> String {
        let name = self.properties.device_name_as_c_str().unwrap_or_default().to_string_lossy();
        let version = self.properties.api_version;
        let (major, minor) = (vk::api_version_major(version), vk::api_version_minor(version));
        format!("{name}, Vulkan {major}.{minor}")
    }
}

pub fn is_among(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name))
}

unsafe extern "system" fn forward(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    listener: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: `Instance::listen` made the user data from a `Listener`, and Vulkan's data is valid
    // for the length of this call.
    let (listener, message) = unsafe {
        (std::mem::transmute::<*mut c_void, Listener>(listener), (*data).message_as_c_str())
    };
    listener(&message.unwrap_or_default().to_string_lossy());
    vk::FALSE
}
