//! The `cpu` driver.

use yuree_core::hal::Driver;
use yuree_cpu::{Cpu, HostLoader, Observer};

use super::Settings;
use crate::profile::{Dispatch, Recorder};

#[allow(unsafe_code)]
pub fn driver<'s>(settings: &mut Settings<'s>) -> Option<Box<dyn Driver + 's>> {
    // SAFETY: to run a module with native kernels is to run a program, and only `--device` opens this.
    let mut cpu = unsafe { Cpu::new(HostLoader::new()) };
    if let Some(workers) = settings.workers {
        cpu = cpu.with_workers(workers);
    }
    if let Some(recorder) = settings.recorders.next() {
        cpu = cpu.with_observer(recorder);
    }
    Some(Box::new(cpu))
}

impl Observer for Recorder {
    fn started(&mut self) {
        self.start();
    }

    fn finished(&mut self, kernel: &str) {
        self.finish(kernel, ["native"], Dispatch::default());
    }
}
