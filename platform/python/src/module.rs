//! A runtime that owns its memory, its device and its module.

#![allow(unsafe_code)]

use std::any::Any;
use std::sync::Arc;

use pyo3::prelude::*;
use yuree_cli::{Drivers, SANDBOX, Settings, outside_sandbox};
use yuree_core::{Call, Module, Outputs, Runtime, Step, Value};

use crate::calls::Budget;
use crate::errors::{ModelError, UnsupportedError, exception};
use crate::files::Contents;
use crate::instance::Options;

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
        let mut parts = Parts::default();
        // SAFETY: each part borrows only earlier ones. The borrows end up in this function's later
        // locals or in the earlier fields of its result, and so are dropped before the parts.
        let (files, arena, drivers) = unsafe {
            let (files, arena) = (&**parts.keep(files), parts.keep(options.arena()?));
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

    pub fn reset(&mut self, fuel: Option<u64>) -> PyResult<()> {
        finish(self.runtime.start_load(self.file).map_err(exception)?, fuel).map(drop)
    }

    pub fn call<'r>(
        &'r mut self,
        name: &str,
        inputs: &[Value<'r>],
        fuel: Option<u64>,
    ) -> PyResult<Outputs<'r>> {
        finish(self.runtime.start(name, inputs).map_err(exception)?, fuel)
    }

    pub fn peak_bytes(&mut self) -> usize {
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

/// Values that stay in place, and are dropped last to first.
#[derive(Default)]
struct Parts(Vec<*mut dyn Any>);

impl Parts {
    /// # Safety
    /// The borrow must end before this is dropped, or else belong to a later part.
    unsafe fn keep<T: 'static>(&mut self, part: T) -> &'static mut T {
        let place = Box::into_raw(Box::new(part));
        self.0.push(place);
        // SAFETY: the box lasts until this is dropped.
        unsafe { &mut *place }
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        // SAFETY: each came from a box, and what borrowed it is gone.
        self.0.drain(..).rev().for_each(|part| drop(unsafe { Box::from_raw(part) }));
    }
}
