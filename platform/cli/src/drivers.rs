//! The drivers chosen at build time. Each has a cargo feature and a file of its own.

#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "vmla")]
pub mod vmla;
#[cfg(feature = "vulkan")]
mod vulkan;

use yuree_core::hal::{Driver, Registry};
use yuree_core::{Module, Workers};

use crate::flags::{Engine, Vectors};
use crate::profile::Recorder;

/// The only driver that runs a module unasked.
pub const SANDBOX: &str = "vmla";

/// The driver that `module` needs, if the sandbox cannot run it and another can.
pub fn outside_sandbox(module: &Module<'_>) -> Option<&'static str> {
    let mut drivers = Drivers::new(Settings::default());
    let runs = |formats: &[&str]| module.executable_formats().any(|it| formats.contains(&it));
    let suitable =
        Vec::from_iter(drivers.iter_mut().filter(|it| runs(it.formats())).map(|it| it.name()));
    suitable.first().copied().filter(|_| !suitable.contains(&SANDBOX))
}

/// The `--target` for `device`, if that is a CUDA card which is there.
#[allow(unused_variables, reason = "a build may lack the driver")]
pub fn card(device: &str) -> Option<String> {
    cfg_select! {
        feature = "cuda" => cuda::card(device),
        _ => None,
    }
}

/// What the flags ask of the drivers.
#[derive(Default)]
#[allow(dead_code, reason = "which fields are read depends on the drivers that are built")]
pub struct Settings<'s> {
    /// How `vmla` runs kernels.
    pub engine: Engine,
    /// Which vector instructions it may use.
    pub vectors: Vectors,
    /// For the drivers that run kernels on this processor.
    pub workers: Option<&'s dyn Workers>,
    /// For packed weights.
    pub packing: &'s mut [u8],
    /// One for each driver that can report its kernels, with `--profile`.
    pub recorders: std::slice::IterMut<'s, Recorder>,
}

/// One instance of each driver, which is enough to open one device.
pub struct Drivers<'s>(Vec<Box<dyn Driver + 's>>);

impl<'s> Drivers<'s> {
    /// How many recorders the drivers may take.
    pub const RECORDERS: usize = 2;

    /// Where a module suits several, the earlier is taken: the GPUs, then the faster CPU driver.
    #[allow(unused_mut, unused_variables, reason = "a build may have no drivers")]
    pub fn new(mut settings: Settings<'s>) -> Self {
        let drivers: [Option<Box<dyn Driver>>; _] = [
            #[cfg(feature = "cuda")]
            Some(cuda::driver()),
            #[cfg(feature = "vulkan")]
            Some(vulkan::driver()),
            #[cfg(feature = "cpu")]
            cpu::driver(&mut settings),
            #[cfg(feature = "vmla")]
            Some(vmla::driver(&mut settings)),
        ];
        Self(drivers.into_iter().flatten().collect())
    }

    /// Each driver in turn.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut (dyn Driver + 's)> {
        self.0.iter_mut().map(|driver| &mut **driver)
    }

    /// What opens a device by its name.
    pub fn registry(&mut self) -> Registry<'_> {
        let mut registry = Registry::new();
        for driver in self.iter_mut() {
            registry.add(driver).expect("the registry has room for every driver");
        }
        registry
    }
}
