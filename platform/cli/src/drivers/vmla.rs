//! The `vmla` driver.

use yuree_core::hal::Driver;
use yuree_vmla::{Observer, Vmla, Work};

use super::Settings;
use crate::flags::Engine;
use crate::profile::Recorder;

pub fn driver<'s>(settings: &mut Settings<'s>) -> Box<dyn Driver + 's> {
    let vmla = Vmla::new().with_engine(match settings.engine {
        Engine::Lifted => yuree_vmla::Engine::Lifted,
        Engine::Reference => yuree_vmla::Engine::Reference,
    });
    let vmla = match settings.workers {
        Some(workers) => vmla.with_workers(workers),
        None => vmla,
    };
    Box::new(match settings.recorders.next() {
        Some(recorder) => vmla.with_observer(recorder),
        None => vmla,
    })
}

impl Observer for Recorder {
    fn started(&mut self) {
        self.start();
    }

    fn finished(&mut self, kernel: &str, work: Work) {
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
