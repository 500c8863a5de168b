//! One loaded model with its state, which takes one call at a time.

use std::io;
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyBytes, PyList};
use pyo3::{IntoPyObjectExt, exceptions::PyIndexError};
use yuree_core::{Outputs, Value, ValueType};
use yuree_std::{HostMemory, ThreadPool, interchangeable};

use crate::arrays;
use crate::calls::{self, detached};
use crate::errors::{RunError, UnsupportedError, exception};
use crate::files::{Contents, Files};
use crate::module::LoadedModule;
use crate::signature::Port;

/// A list may hold itself, so results are followed only this far.
const MOST_NESTED_VALUES: usize = 1 << 20;
const DEEPEST_LIST: usize = 32;

#[derive(FromPyObject)]
pub struct Options {
    pub device: String,
    arena: Option<usize>,
    pub fuel: Option<u64>,
    threads: NonZero<usize>,
}

impl Options {
    pub fn arena(&self) -> io::Result<HostMemory> {
        self.arena.map_or_else(HostMemory::growing, HostMemory::fixed)
    }

    /// It only buys speed, so there is none where memory is limited.
    pub fn packing(&self) -> Option<HostMemory> {
        self.arena.is_none().then(|| HostMemory::growing().ok()).flatten()
    }

    pub fn pool(&self) -> io::Result<Option<ThreadPool>> {
        (self.threads.get() > 1).then(|| ThreadPool::new(self.threads)).transpose()
    }
}

#[pyclass(frozen, module = "yuree._native")]
pub struct Instance {
    loaded: Mutex<LoadedModule>,
    files: Arc<Contents>,
    fuel: Option<u64>,
}

#[pymethods]
impl Instance {
    #[new]
    fn new(py: Python<'_>, files: &Files, options: Options) -> PyResult<Self> {
        let loaded = py.detach(|| LoadedModule::new(files.0.clone(), &options))?;
        Ok(Self { loaded: Mutex::new(loaded), files: files.0.clone(), fuel: options.fuel })
    }

    /// Calls the function at this place in `Files.functions`, with one value for each input.
    fn call<'py>(
        &self,
        py: Python<'py>,
        function: usize,
        mut inputs: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let function = self.files.functions.get(function);
        let function = function.ok_or_else(|| PyIndexError::new_err("no such function"))?;
        for input in &mut inputs {
            if let Ok(array) = input.cast::<PyUntypedArray>() {
                *input = arrays::dense(array.clone())?.into_any();
            }
        }
        let values = inputs.iter().zip(&function.inputs).map(|(it, port)| lend(it, port.kind));
        let values = values.collect::<PyResult<Vec<_>>>()?;
        let mut guard = self.lock(py)?;
        let loaded = &mut *guard;
        let outputs = detached(py, move || loaded.call(&function.name, &{ values }, self.fuel))?;
        copy_all(py, outputs, &function.results, 0, &mut { MOST_NESTED_VALUES })
    }

    fn reset(&self, py: Python<'_>) -> PyResult<()> {
        let loaded = &mut *self.lock(py)?;
        py.detach(|| loaded.reset(self.fuel))
    }

    fn peak_bytes(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(self.lock(py)?.peak_bytes())
    }
}

impl Instance {
    fn lock(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, LoadedModule>> {
        match self.loaded.try_lock() {
            Ok(guard) => Ok(guard),
            Err(TryLockError::WouldBlock) if calls::is_in_handler() => {
                Err(RunError::new_err("a signal handler cannot use a model that is running"))
            }
            Err(_) => Ok(self.loaded.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)),
        }
    }
}

fn lend<'a>(input: &'a Bound<'_, PyAny>, kind: ValueType) -> PyResult<Value<'a>> {
    Ok(match kind {
        ValueType::I32 => Value::I32(input.extract()?),
        ValueType::I64 => Value::I64(input.extract()?),
        ValueType::F32 => Value::F32(input.extract()?),
        ValueType::F64 => Value::F64(input.extract()?),
        ValueType::Ref if input.is_none() => Value::Null,
        ValueType::Ref => match input.cast::<PyUntypedArray>() {
            Ok(array) => Value::Tensor(arrays::lend(array)?),
            Err(_) => Value::Bytes(input.cast::<PyBytes>()?.as_bytes()),
        },
    })
}

fn copy_all<'py>(
    py: Python<'py>,
    outputs: Outputs<'_>,
    ports: &[Port],
    depth: usize,
    allowance: &mut usize,
) -> PyResult<Bound<'py, PyList>> {
    let too_many = || UnsupportedError::new_err("the results' lists are too long or too deep");
    let left = allowance.checked_sub(outputs.len()).filter(|_| depth < DEEPEST_LIST);
    *allowance = left.ok_or_else(too_many)?;
    let list = PyList::empty(py);
    for index in 0..outputs.len() {
        list.append(match outputs.get(index).map_err(exception)? {
            Value::Tensor(tensor) => {
                let own = tensor.element_type();
                let stated = ports.get(index).filter(|it| it.has_sign).and_then(|it| it.element);
                let element = stated.filter(|&stated| interchangeable(stated, own));
                arrays::copy_out(py, &tensor, element.unwrap_or(own))?
            }
            Value::I32(number) => number.into_bound_py_any(py)?,
            Value::I64(number) => number.into_bound_py_any(py)?,
            Value::F32(number) => number.into_bound_py_any(py)?,
            Value::F64(number) => number.into_bound_py_any(py)?,
            Value::Bytes(bytes) => PyBytes::new(py, bytes).into_any(),
            Value::List(inner) => copy_all(py, inner, &[], depth + 1, allowance)?.into_any(),
            _ => py.None().into_bound(py),
        })?;
    }
    Ok(list)
}
