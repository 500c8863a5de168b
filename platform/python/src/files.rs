//! A compiled model and its weights, which all its instances share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use yuree_core::Module;
use yuree_std::{MappedFile, Parameters};
use yuree_vmla::Program;

use crate::errors::{ModelError, exception, program_exception};
use crate::signature::{Description, Function};

pub struct Contents {
    pub model: MappedFile,
    pub parameters: Vec<Parameters>,
    pub functions: Vec<Function>,
}

#[pyclass(frozen, module = "yuree._native")]
pub struct Files(pub Arc<Contents>);

#[pymethods]
impl Files {
    /// `parameters` has a scope and a path for each file of weights.
    #[new]
    fn new(
        py: Python<'_>,
        model: &Bound<'_, PyAny>,
        parameters: Vec<(String, PathBuf)>,
    ) -> PyResult<Self> {
        let bytes = model.extract::<&[u8]>().ok();
        let path = bytes.is_none().then(|| model.extract::<PathBuf>()).transpose()?;
        py.detach(|| {
            let model = match path {
                Some(path) => MappedFile::open(&path).map_err(|error| file_error(error, &path))?,
                None => MappedFile::read(bytes.unwrap_or_default())?,
            };
            let functions = functions_of(&model)?;
            let parameters = parameters.iter().map(open_parameters).collect::<PyResult<_>>()?;
            Ok(Self(Arc::new(Contents { model, parameters, functions })))
        })
    }

    /// Each function's name, inputs and results.
    fn functions<'py>(&self, py: Python<'py>) -> Vec<Description<'py>> {
        self.0.functions.iter().map(|function| function.describe(py)).collect()
    }
}

fn functions_of(model: &[u8]) -> PyResult<Vec<Function>> {
    if Program::is_program(model) {
        return Ok(vec![Function::of_program(Program::parse(model).map_err(program_exception)?)]);
    }
    let exports = Module::parse(model).map_err(exception)?.exports();
    Ok(exports.filter(|it| it.is_entry_point()).map(|it| Function::of_export(&it)).collect())
}

fn open_parameters((scope, path): &(String, PathBuf)) -> PyResult<Parameters> {
    Parameters::open(scope, path).map_err(|error| match error {
        yuree_std::Error::Io(error) => file_error(error, path),
        error => ModelError::new_err(format!("{}: {error}", path.display())),
    })
}

/// With its number, Python picks the subclass, such as `FileNotFoundError`.
fn file_error(error: io::Error, path: &Path) -> PyErr {
    let reason = error.kind().to_string();
    match error.raw_os_error() {
        Some(number) => PyOSError::new_err((number, reason, path.as_os_str().to_owned())),
        None => error.into(),
    }
}
