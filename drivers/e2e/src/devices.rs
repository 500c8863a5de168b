//! Opening the device behind each of Yuree's backends.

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
        _ => bail!("its driver is not built"),
    }
}
