//! One loaded model with its state, which takes one call at a time.

use std::io;
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use numpy::PyUntypedArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyBytes, PyList};
use yuree_core::{ElementType, Value, ValueType};
use yuree_std::{HostMemory, ThreadPool, interchangeable};
use yuree_vmla::Program;

use crate::arrays;
use crate::calls::{self, detached};
use crate::errors::{RunError, UnsupportedError, exception};
use crate::files::{Contents, Files};
use crate::module::LoadedModule;
use crate::program::LoadedProgram;

/// A list may hold itself, so results are followed only this far.
const MOST_NESTED_VALUES: usize = 1 << 20;
const DEEPEST_LIST: usize = 32;

#[derive(FromPyObject)]
pub struct Options {
    pub device: String,
    pub arena: Option<usize>,
    pub fuel: Option<u64>,
    threads: NonZero<usize>,
}

impl Options {
    /// It only buys speed, so there is none where memory is limited.
    pub fn packing(&self) -> Option<HostMemory> {
        self.arena.is_none().then(|| HostMemory::growing().ok()).flatten()
    }

    pub fn pool(&self) -> io::Result<Option<ThreadPool>> {
        (self.threads.get() > 1).then(|| ThreadPool::new(self.threads)).transpose()
    }
}

/// A module or a program.
pub trait Loaded: Send {
    fn call<'r>(
        &'r mut self,
        name: &str,
        inputs: &[Value<'r>],
        fuel: Option<u64>,
    ) -> PyResult<Vec<Value<'r>>>;
    fn reset(&mut self, fuel: Option<u64>) -> PyResult<()>;
    fn peak_bytes(&mut self) -> usize;
}

#[pyclass(frozen, module = "yuree._native")]
pub struct Instance {
    loaded: Mutex<Box<dyn Loaded>>,
    files: Arc<Contents>,
    fuel: Option<u64>,
}

#[pymethods]
impl Instance {
    #[new]
    fn new(py: Python<'_>, files: &Files, options: Options) -> PyResult<Self> {
        let loaded = py.detach(|| -> PyResult<Box<dyn Loaded>> {
            Ok(match Program::is_program(&files.0.model) {
                true => Box::new(LoadedProgram::new(files.0.clone(), &options)?),
                false => Box::new(LoadedModule::new(files.0.clone(), &options)?),
            })
        })?;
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
        let (list, mut allowance) = (PyList::empty(py), MOST_NESTED_VALUES);
        for (index, output) in outputs.into_iter().enumerate() {
            let stated =
                function.results.get(index).filter(|it| it.has_sign).and_then(|it| it.element);
            list.append(copy_out(py, output, stated, 0, &mut allowance)?)?;
        }
        Ok(list)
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
    fn lock(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, Box<dyn Loaded>>> {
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

fn copy_out<'py>(
    py: Python<'py>,
    output: Value<'_>,
    stated: Option<ElementType>,
    depth: usize,
    allowance: &mut usize,
) -> PyResult<Bound<'py, PyAny>> {
    match output {
        Value::Tensor(tensor) => {
            let own = tensor.element_type();
            let element = stated.filter(|&stated| interchangeable(stated, own));
            arrays::copy_out(py, &tensor, element.unwrap_or(own))
        }
        Value::I32(number) => number.into_bound_py_any(py),
        Value::I64(number) => number.into_bound_py_any(py),
        Value::F32(number) => number.into_bound_py_any(py),
        Value::F64(number) => number.into_bound_py_any(py),
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::List(list) => {
            let too_many =
                || UnsupportedError::new_err("the results' lists are too long or too deep");
            let left = allowance.checked_sub(list.len()).filter(|_| depth < DEEPEST_LIST);
            *allowance = left.ok_or_else(too_many)?;
            let copy =
                |at| copy_out(py, list.get(at).map_err(exception)?, None, depth + 1, allowance);
            (0..list.len()).map(copy).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        _ => Ok(py.None().into_bound(py)),
    }
}
