//! Runs the HAL suite on one device: `hal-suite DRIVER[://INDEX] KERNELS`.
//!
//! `KERNELS` is a file with `src/hal/kernels.mlir` compiled for the device, in the compiler's
//! `hal-executable` mode.

#![allow(unsafe_code)]

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use yuree_conformance::hal::{self, Kernels};
use yuree_core::hal::Driver;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let [device, kernels] = &Vec::from_iter(env::args().skip(1))[..] else {
        return Err("usage: hal-suite DRIVER[://INDEX] KERNELS".into());
    };
    let (name, index) = device.split_once("://").unwrap_or((device, "0"));
    // SAFETY: whoever runs this trusts the kernels that they name.
    let mut driver: Box<dyn Driver> = unsafe {
        match name {
            "vmla" => Box::new(yuree_vmla::Vmla::new()),
            "cpu" => Box::new(yuree_cpu::Cpu::new(yuree_cpu::HostLoader::new())),
            "cuda" => Box::new(yuree_cuda::Cuda::new()),
            "vulkan" => Box::new(yuree_vulkan::Vulkan::new()),
            _ => return Err("the drivers are vmla, cpu, cuda and vulkan".into()),
        }
    };
    let kernels = fs::read(kernels).map_err(|error| format!("cannot read {kernels}: {error}"))?;
    let report = hal::run(&mut *driver, index.parse()?, Kernels::Running(&kernels));
    println!("{report}");
    Ok(if report.failures().next().is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
