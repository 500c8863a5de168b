//! A program that owns its memory.

#![allow(unsafe_code)]

use std::sync::Arc;

use pyo3::prelude::*;
use yuree_cli::SANDBOX;
use yuree_core::Value;
use yuree_std::HostMemory;
use yuree_vmla::{Model, ModelError, Program};

use crate::calls::Budget;
use crate::errors::{InputError, UnsupportedError, exception, program_exception};
use crate::files::Contents;
use crate::instance::{Loaded, Options};
use crate::parts::Parts;

/// With this much to spare, a model aligns its tensors for vectors.
const CACHE_LINE: usize = 64;

pub struct LoadedProgram {
    model: Model<'static>,
    /// Last, so that it outlives the model.
    _parts: Parts,
}

// SAFETY: the model has no observer, and its memory, file and pool may all change threads.
unsafe impl Send for LoadedProgram {}

impl LoadedProgram {
    pub fn new(files: Arc<Contents>, options: &Options) -> PyResult<Self> {
        if !options.device.starts_with(SANDBOX) || !files.parameters.is_empty() {
            return Err(UnsupportedError::new_err(
                "a program holds its weights and runs on vmla: leave out `device` and `parameters`",
            ));
        }
        let needed = Program::arena_bytes_of(&files.model).saturating_add(CACHE_LINE);
        let arena = HostMemory::fixed(options.arena.unwrap_or(needed).min(needed))?;
        let mut parts = Parts::default();
        // SAFETY: only the model borrows the parts, and it is dropped before them.
        let (files, arena, packing, pool) = unsafe {
            let (packing, pool) = (parts.keep(options.packing()), parts.keep(options.pool()?));
            (&**parts.keep(files), parts.keep(arena), packing, &*pool)
        };
        let mut model = Model::new(&files.model, arena).map_err(program_exception)?;
        model = model.with_packing(packing.as_deref_mut().unwrap_or_default());
        if let Some(pool) = pool {
            model = model.with_workers(pool);
        }
        Ok(Self { model, _parts: parts })
    }

    fn set_inputs(&mut self, inputs: &[Value<'_>]) -> PyResult<()> {
        for (index, (port, input)) in self.model.program().inputs().zip(inputs).enumerate() {
            let Value::Tensor(tensor) = input else {
                return Err(InputError::new_err(format!("input {index} must be an array")));
            };
            if let Some(refusal) = port.spec().refusal(index, tensor.tensor_type()) {
                return Err(exception(refusal));
            }
            let place = self.model.input_bytes_mut(index).map_err(program_exception)?;
            if place.len() != tensor.bytes().len() {
                return Err(program_exception(ModelError::Malformed));
            }
            place.copy_from_slice(tensor.bytes());
        }
        Ok(())
    }
}

impl Loaded for LoadedProgram {
    fn call<'r>(
        &'r mut self,
        _: &str,
        inputs: &[Value<'r>],
        fuel: Option<u64>,
    ) -> PyResult<Vec<Value<'r>>> {
        self.set_inputs(inputs)?;
        let mut budget = Budget::new(fuel);
        while self.model.run_for(budget.slice()).map_err(program_exception)?.is_pending() {
            // A run that is abandoned midway leaves half a state, so that starts afresh.
            budget.pay(0).inspect_err(|_| self.model.reset())?;
        }
        let results = 0..self.model.program().outputs().count();
        let tensors = results.map(|index| self.model.output_tensor(index).map(Value::Tensor));
        tensors.collect::<Result<_, _>>().map_err(program_exception)
    }

    fn reset(&mut self, _: Option<u64>) -> PyResult<()> {
        self.model.reset();
        Ok(())
    }

    fn peak_bytes(&mut self) -> usize {
        self.model.program().arena_bytes()
    }
}
