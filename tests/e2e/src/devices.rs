//! Opening the device behind each of Yuree's backends.

#![allow(unsafe_code)]

use anyhow::{Result, bail};
use yuree_core::hal::Device;

use crate::backend::Backend;

#[allow(unused_variables, reason = "which are used depends on the drivers built")]
pub fn with_device(
    backend: Backend,
    vulkan_device: &str,
    job: impl FnOnce(&mut dyn Device) -> Result<()>,
) -> Result<()> {
    match backend {
        #[cfg(feature = "vmla")]
        Backend::Vmla => job(&mut yuree_vmla::Vmla::new()),
        #[cfg(feature = "vmla")]
        Backend::VmlaReference => {
            job(&mut yuree_vmla::Vmla::new().with_engine(yuree_vmla::Engine::Reference))
        }
        #[cfg(feature = "cpu")]
        Backend::Cpu => {
            // Two threads on any machine, so that every run covers the sharing of work.
            let pool = yuree_std::ThreadPool::new(2.try_into()?)?;
            // SAFETY: whoever runs a suite trusts its programs.
            job(&mut unsafe { yuree_cpu::Cpu::new(yuree_cpu::HostLoader::new()) }
                .with_workers(&pool))
        }
        #[cfg(feature = "vulkan")]
        Backend::Vulkan => {
            // SAFETY: as for `cpu`.
            let mut vulkan = unsafe { yuree_vulkan::Vulkan::new() };
            let names = vulkan.list()?;
            let wanted = vulkan_device.to_lowercase();
            let by_name = || names.iter().position(|name| name.to_lowercase().contains(&wanted));
            let Some(index) = wanted.parse().ok().or_else(by_name) else {
                bail!("no device is called `{vulkan_device}`; choose from {}", names.join(", "));
            };
            job(&mut vulkan.device(index)?)
        }
        #[cfg(feature = "cuda")]
        // SAFETY: as for `cpu`.
        Backend::Cuda => job(&mut unsafe { yuree_cuda::Cuda::new() }.device(0)?),
        _ => bail!("its driver is not built"),
    }
}
