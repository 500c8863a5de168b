//! Compiling a model to native kernels that a program links.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use yuree_compile::{Backend, Job, Source, Targets};

use crate::iree::Tools;
use crate::models;
use crate::workspace::Workspace;

pub const OBJECT: &str = "kernels.o";

/// A folder with the module and the object file of `model`, for a `--target`.
pub fn compile(
    workspace: &Workspace,
    tools: &Tools,
    model: &Path,
    target: &str,
) -> Result<PathBuf> {
    let source = Source::open(model)?;
    let job = Job::new(&source, Targets::new(&[Backend::Cpu], &[target.into()], true)?)?;
    // The library's cache holds no objects, but its key covers all that they depend on.
    let entry = tools.cache.entry(&tools.compiler, &job)?;
    workspace.cached(entry.path(), "native", |folder| {
        let compiled = tools.compiler.compile(&job)?;
        fs::create_dir(folder)?;
        fs::write(folder.join(OBJECT), compiled.kernels.context("there are no kernels")?.object)?;
        Ok(fs::write(folder.join(models::MODULE), compiled.module)?)
    })
}
