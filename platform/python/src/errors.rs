//! The runtime's errors as the package's exceptions.

use pyo3::PyErr;
use yuree_core::{Error, ErrorKind};

pyo3::import_exception!(yuree.errors, InputError);
pyo3::import_exception!(yuree.errors, ModelError);
pyo3::import_exception!(yuree.errors, OutOfFuelError);
pyo3::import_exception!(yuree.errors, OutOfMemoryError);
pyo3::import_exception!(yuree.errors, RunError);
pyo3::import_exception!(yuree.errors, UnsupportedError);

pub fn exception(error: Error) -> PyErr {
    of_kind(error.kind(), error.to_string())
}

pub fn program_exception(error: yuree_vmla::ModelError) -> PyErr {
    of_kind(error.kind(), error.to_string())
}

fn of_kind(kind: ErrorKind, message: String) -> PyErr {
    match kind {
        ErrorKind::InvalidArgument => InputError::new_err(message),
        ErrorKind::BadFile => ModelError::new_err(message),
        ErrorKind::Unsupported => UnsupportedError::new_err(message),
        ErrorKind::OutOfMemory => OutOfMemoryError::new_err(message),
        ErrorKind::OutOfFuel => OutOfFuelError::new_err(message),
        ErrorKind::WrongState | ErrorKind::Failed => RunError::new_err(message),
    }
}
