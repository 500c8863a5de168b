//! The HAL suite, on each of the project's drivers.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "the kernels are our own")]

mod faulty;

use std::path::Path;
use std::sync::Mutex;

use yuree_conformance::hal::{self, Kernels};
use yuree_conformance::skip;
use yuree_core::hal::Driver;
use yuree_cuda_double::Double;
use yuree_vulkan::{Error as VulkanError, Vulkan};

const LOCAL: &str = "--iree-hal-target-device=local";
const VMVX: &[&str] = &[LOCAL, "--iree-hal-local-target-device-backends=vmvx"];

fn compile(flags: &[&str]) -> Option<Vec<u8>> {
    let Some(tools) = std::env::var_os("YUREE_IREE_BIN") else {
        skip("the HAL suite's kernels need YUREE_IREE_BIN, which `cargo xtask test` sets");
        return None;
    };
    Some(hal::compile_kernels(&Path::new(&tools).join("iree-compile"), flags).unwrap())
}

#[track_caller]
fn passes(driver: &mut dyn Driver, code: Option<&[u8]>) {
    let report = hal::run(driver, 0, code.map_or(Kernels::None, Kernels::Running));
    assert!(report.failures().next().is_none(), "{report}");
    assert_eq!(report.skipped() == 0, code.is_some(), "{report}");
}

#[test]
fn vmla() {
    let code = compile(VMVX);
    for engine in [yuree_vmla::Engine::Lifted, yuree_vmla::Engine::Reference] {
        passes(&mut yuree_vmla::Vmla::new().with_engine(engine), code.as_deref());
    }
}

#[test]
fn cpu() {
    let backend = "--iree-hal-local-target-device-backends=llvm-cpu";
    let code = compile(&[LOCAL, backend, "--iree-llvmcpu-target-cpu=generic"]);
    passes(&mut unsafe { yuree_cpu::Cpu::new(yuree_cpu::HostLoader::new()) }, code.as_deref());
}

#[test]
fn vulkan_with_validation() {
    static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let listen = |message: &str| MESSAGES.lock().unwrap().push(message.to_owned());
    let validated = || unsafe { Vulkan::new() }.with_validation(listen);
    match validated().list() {
        Err(
            why @ (VulkanError::Loader(_) | VulkanError::NoDevice | VulkanError::NoValidationLayer),
        ) => {
            return skip(&format!("the HAL suite on Vulkan: {why}"));
        }
        listed => listed.unwrap(),
    };
    let code = compile(&["--iree-hal-target-device=vulkan"]);
    passes(&mut validated(), code.as_deref());
    passes(&mut validated().with_staging(), code.as_deref());
    assert_eq!(*MESSAGES.lock().unwrap(), [""; 0]);
}

/// This is no run on a GPU: the double carries out transfers, but only checks launches.
#[test]
fn cuda_on_the_double() {
    let code = compile(&["--iree-hal-target-device=cuda", "--iree-cuda-target=sm_80"]);
    let double = Double::new();
    let mut driver = unsafe { yuree_cuda::Cuda::with_library(double.path()) };
    let report = hal::run(&mut driver, 0, code.as_deref().map_or(Kernels::None, Kernels::Inert));
    assert!(report.failures().next().is_none(), "{report}");
    drop(driver);
    double.assert_clean();
}
