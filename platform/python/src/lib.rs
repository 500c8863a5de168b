//! `yuree._native`, on which the Python package in `python/yuree` is built.

mod arrays;
mod calls;
mod errors;
mod files;
mod instance;
mod module;
mod parts;
mod program;
mod signature;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{files::Files, instance::Instance};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `yuree` command, and gives its exit status.
    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| yuree_cli::run(arguments.into_iter()))
    }
}
