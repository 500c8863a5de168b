//! The `vmla` driver.

use yuree_core::hal::Driver;
use yuree_vmla::{Observer, Vmla, Work};

use super::Settings;
use crate::flags::{Engine, Vectors};
use crate::profile::{Dispatch, Recorder};

pub fn driver<'s>(settings: &mut Settings<'s>) -> Box<dyn Driver + 's> {
    let vmla = Vmla::new().with_engine(match settings.engine {
        Engine::Lifted => yuree_vmla::Engine::Lifted,
        Engine::Reference => yuree_vmla::Engine::Reference,
    });
    let vmla = vmla.with_vectors(vectors(settings.vectors));
    let vmla = vmla.with_packing(std::mem::take(&mut settings.packing));
    let vmla = match settings.workers {
        Some(workers) => vmla.with_workers(workers),
        None => vmla,
    };
    Box::new(match settings.recorders.next() {
        Some(recorder) => vmla.with_observer(recorder),
        None => vmla,
    })
}

pub fn vectors(flag: Vectors) -> yuree_vmla::Vectors {
    match flag {
        Vectors::Best => yuree_vmla::Vectors::Best,
        Vectors::Avx2 => yuree_vmla::Vectors::Avx2,
        Vectors::Portable => yuree_vmla::Vectors::Portable,
    }
}

impl Observer for Recorder {
    fn started(&mut self) {
        self.start();
    }

    fn finished(&mut self, kernel: &str, work: Work) {
        let engines = [
            ("lifted", work.layers),
            ("microkernels", work.microkernel_calls),
            ("reference", work.interpreted_branches),
        ];
        let engines = engines.into_iter().filter(|&(_, count)| count > 0).map(|(name, _)| name);
        let (multiply_adds, reason) = (work.multiply_adds, work.reason());
        self.finish(kernel, engines, Dispatch { multiply_adds, reason });
    }
}
