//! A runtime that owns its memory, its device and its module.

#![allow(unsafe_code)]

use std::sync::Arc;

use pyo3::prelude::*;
use yuree_cli::{Drivers, SANDBOX, Settings, outside_sandbox};
use yuree_core::{Call, Module, Outputs, Runtime, Step, Value};
use yuree_std::HostMemory;

use crate::calls::Budget;
use crate::errors::{ModelError, UnsupportedError, exception};
use crate::files::Contents;
use crate::instance::{Loaded, Options};
use crate::parts::Parts;

pub struct LoadedModule {
    runtime: Runtime<'static>,
    file: &'static [u8],
    /// Last, so that it outlives the runtime.
    _parts: Parts,
}

// SAFETY: a runtime and its device are `Send`, and so is all that they borrow from the parts. The
// other drivers there were never opened, and hold nothing of a thread's.
unsafe impl Send for LoadedModule {}

impl LoadedModule {
    pub fn new(files: Arc<Contents>, options: &Options) -> PyResult<Self> {
        let arena = options.arena.map_or_else(HostMemory::growing, HostMemory::fixed)?;
        let mut parts = Parts::default();
        // SAFETY: each part borrows only earlier ones. The borrows end up in this function's later
        // locals or in the earlier fields of its result, and so are dropped before the parts.
        let (files, arena, drivers) = unsafe {
            let (files, arena) = (&**parts.keep(files), parts.keep(arena));
            let workers = parts.keep(options.pool()?).as_ref().map(|pool| pool as _);
            let packing = parts.keep(options.packing()).as_deref_mut().unwrap_or_default();
            let settings = Settings { workers, packing, ..Settings::default() };
            (files, arena, parts.keep(Drivers::new(settings)))
        };
        let module = Module::parse(&files.model).map_err(exception)?;
        if let Some(driver) =
            outside_sandbox(&module).filter(|_| options.device.starts_with(SANDBOX))
        {
            return Err(UnsupportedError::new_err(format!(
                "the module's kernels are machine code, which runs outside the sandbox: \
                 give device=\"{driver}\" if you trust them"
            )));
        }
        let device = drivers.registry().open(Some(&options.device), &module);
        let device = device.map_err(|error| UnsupportedError::new_err(error.to_string()))?;
        let mut runtime = Runtime::new(arena, device);
        for parameters in &files.parameters {
            let file = parameters.file().map_err(|error| ModelError::new_err(error.to_string()))?;
            runtime.add_parameters(file).map_err(exception)?;
        }
        finish(runtime.start_load(&files.model).map_err(exception)?, options.fuel)?;
        Ok(Self { runtime, file: &files.model, _parts: parts })
    }
}

impl Loaded for LoadedModule {
    fn reset(&mut self, fuel: Option<u64>) -> PyResult<()> {
        finish(self.runtime.start_load(self.file).map_err(exception)?, fuel).map(drop)
    }

    fn call<'r>(
        &'r mut self,
        name: &str,
        inputs: &[Value<'r>],
        fuel: Option<u64>,
    ) -> PyResult<Vec<Value<'r>>> {
        let outputs = finish(self.runtime.start(name, inputs).map_err(exception)?, fuel)?;
        (0..outputs.len()).map(|index| outputs.get(index).map_err(exception)).collect()
    }

    fn peak_bytes(&mut self) -> usize {
        self.runtime.memory().peak
    }
}

fn finish<'r>(mut call: Call<'r, '_>, fuel: Option<u64>) -> PyResult<Outputs<'r>> {
    let mut budget = Budget::new(fuel);
    loop {
        match call.run(budget.slice()).map_err(exception)? {
            Step::Done(outputs) => return Ok(outputs),
            Step::Paused(paused) => call = paused,
        }
        budget.pay(call.fuel_left())?;
    }
}
