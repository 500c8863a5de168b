//! The drivers chosen at build time. Each has a cargo feature, a field here and a registry entry.

use std::marker::PhantomData;

use yuree_core::hal::Registry;
#[cfg(feature = "vmla")]
use yuree_vmla::{Observer, Vmla};

use crate::flags::Engine;
use crate::profile::Recorder;

/// One instance of each driver, which is enough to open one device.
pub struct Drivers<'p> {
    #[cfg(feature = "vmla")]
    vmla: Vmla<'p>,
    recorder: PhantomData<&'p mut Recorder>,
}

#[cfg_attr(not(feature = "vmla"), allow(unused_mut, unused_variables))]
impl<'p> Drivers<'p> {
    pub fn new(engine: Engine, recorder: Option<&'p mut Recorder>) -> Self {
        Self {
            #[cfg(feature = "vmla")]
            vmla: vmla(engine, recorder),
            recorder: PhantomData,
        }
    }

    pub fn registry(&mut self) -> Registry<'_> {
        let mut registry = Registry::new();
        #[cfg(feature = "vmla")]
        registry.add(&mut self.vmla).expect("the registry has room for every driver");
        registry
    }
}

#[cfg(feature = "vmla")]
fn vmla(engine: Engine, recorder: Option<&mut Recorder>) -> Vmla<'_> {
    let vmla = Vmla::new().with_engine(match engine {
        Engine::Lifted => yuree_vmla::Engine::Lifted,
        Engine::Reference => yuree_vmla::Engine::Reference,
    });
    match recorder {
        Some(recorder) => vmla.with_observer(recorder),
        None => vmla,
    }
}

#[cfg(feature = "vmla")]
impl Observer for Recorder {
    fn started(&mut self) {
        self.start();
    }

    fn finished(&mut self, kernel: &str, work: yuree_vmla::Work) {
        let interpreted = work.interpreted_branches + work.refused_nests;
        self.finish(
            kernel,
            &[
                ("lifted", work.lifted_nests),
                ("microkernels", work.microkernel_calls),
                ("reference", interpreted),
            ],
        );
    }
}
