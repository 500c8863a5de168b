//! What is particular to Vulkan. The HAL suite is in `yuree-conformance`.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "the modules are our own")]

use yuree_conformance::assembler::assemble_with;
use yuree_conformance::skip;
use yuree_core::{Module, Runtime, Tensor};
use yuree_vulkan::ash::{self, vk};
use yuree_vulkan::{Error, SharedDevice, Vulkan, VulkanDevice};

const WIDE: &[u8] = include_bytes!("fixtures/wide.vmfb");
/// `OpCapability Int64`
const INT64: [u32; 2] = [0x0002_0011, 11];

fn device() -> Option<VulkanDevice> {
    match unsafe { Vulkan::new() }.device(0) {
        Err(why @ (Error::Loader(_) | Error::NoDevice)) => {
            skip(&format!("the Vulkan driver's tests: {why}"));
            None
        }
        opened => Some(opened.unwrap()),
    }
}

/// The driver's own words for why `module` does not load, or "loaded".
fn load(device: &mut VulkanDevice, module: &[u8]) -> String {
    let mut arena = vec![0; 1 << 16];
    let mut runtime = Runtime::new(&mut arena, device);
    match runtime.load(module) {
        Ok(()) => "loaded".to_owned(),
        Err(_) => runtime.device_error().unwrap().to_string(),
    }
}

fn executable() -> Vec<u8> {
    let mut constants = Module::parse(WIDE).unwrap().constants();
    constants.find(|bytes| bytes.starts_with(b"VKE1")).unwrap().to_vec()
}

/// A module that, as it loads, runs the first kernel of `code` on `bindings` of `x`.
fn dispatcher(code: &[u8], bindings: &str) -> Vec<u8> {
    let source = format!(
        r#"export __init()
           device = call hal.devices.get 0
           executable = call hal.executable.create device, -1, "vulkan-spirv-fb", $code, null
           allocator = call hal.device.allocator device
           x = call hal.allocator.allocate allocator, -1, 48, 3075, 512
           commands = call hal.command_buffer.create device, 0, 3, -1, 0
           call hal.command_buffer.dispatch commands, executable, 0, 1, 1, 1, 0, [], [{bindings}]
           call hal.command_buffer.finalize commands
           call hal.device.queue.execute device, -1, null, null, commands, 0
           return"#
    );
    assemble_with(&source, &[("code", code)])
}

#[test]
fn the_features_that_a_kernel_declares_are_enabled() {
    let Some(mut device) = device() else { return };
    let mut arena = vec![0; 1 << 16];
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(WIDE).unwrap();
    let input = Tensor::new(&[3], &[3_000_000_000i64, -5, 1 << 20]).unwrap();
    let outputs = runtime.call("square", &[input.into()]).unwrap();
    assert_eq!(outputs.slice::<i64>(0).unwrap(), [9_000_000_000_000_000_000, 25, 1 << 40]);
}

#[test]
fn a_feature_that_is_not_enabled_is_named() {
    if device().is_none() {
        return;
    }
    unsafe {
        let entry = ash::Entry::load().unwrap();
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&info, None).unwrap();
        let physical_device = instance.enumerate_physical_devices().unwrap()[0];
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let plain = instance.create_device(physical_device, &info, None).unwrap();
        let shared = SharedDevice {
            instance: &instance,
            physical_device,
            device: &plain,
            queue_family: 0,
            queue: plain.get_device_queue(0, 0),
            features: &[],
        };
        let refusal = load(&mut yuree_vulkan::on_shared_device(shared).unwrap(), WIDE);
        assert!(
            refusal.starts_with("kernel `square_") && refusal.contains("needs shaderInt64"),
            "{refusal}"
        );
        plain.destroy_device(None);
        instance.destroy_instance(None);
    }
}

#[test]
fn a_capability_that_vulkan_lacks_is_named() {
    let Some(mut device) = device() else { return };
    let (mut code, instruction) = (executable(), INT64.map(u32::to_le_bytes).concat());
    let at = code.windows(8).position(|bytes| bytes == instruction).unwrap();
    code[at + 4] = spirv::Capability::Kernel as u8;
    let refusal = load(&mut device, &dispatcher(&code, ""));
    assert!(refusal.contains("needs the SPIR-V capability Kernel"), "{refusal}");
}

#[test]
fn compilers_before_3_9_wrote_no_header() {
    let Some(mut device) = device() else { return };
    let module = dispatcher(&executable()[64..], "0 0 x 0 24, 0 0 x 256 24");
    assert_eq!(load(&mut device, &module), "loaded");
}

#[test]
fn a_misaligned_binding_is_refused() {
    let Some(mut device) = device() else { return };
    let refusal = load(&mut device, &dispatcher(&executable(), "0 0 x 0 24, 0 0 x 257 24"));
    assert!(refusal.contains("minStorageBufferOffsetAlignment"), "{refusal}");
}
