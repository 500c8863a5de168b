//! Compiling a folder of TensorFlow Lite models, each with an input and its answer.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use yuree_compile::Backend;

use crate::iree::Tools;
use crate::workspace::Workspace;

pub const SOURCE: &str = "model.tflite";
pub const MODULE: &str = "model.vmfb";
pub const INPUT: &str = "input.npy";
pub const EXPECTED: &str = "expected.npy";

pub const NOT_FOUND: &str = "there is no ../shared/models, and no --models=DIR was given";

#[derive(clap::Args)]
pub struct ModelsOption {
    /// A folder of models: NAME/model.tflite, NAME/input.npy and NAME/expected.npy
    /// [default: ../shared/models, if it exists]
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
}

impl ModelsOption {
    /// The folder of each model, by name. Empty only when the default folder is missing.
    pub fn find(&self, workspace: &Workspace) -> Result<Vec<PathBuf>> {
        let default = workspace.root().join("../shared/models");
        if self.models.is_none() && !default.is_dir() {
            return Ok(Vec::new());
        }
        let parent = self.models.as_ref().unwrap_or(&default);
        let mut folders = Vec::new();
        for entry in fs::read_dir(parent)? {
            let folder = entry?.path();
            if folder.join(SOURCE).is_file() {
                folders.push(folder);
            }
        }
        ensure!(
            !folders.is_empty(),
            "{} holds no models; each needs a folder with {SOURCE}, {INPUT} and {EXPECTED}",
            parent.display()
        );
        folders.sort();
        Ok(folders)
    }
}

/// Fills `destination` with a folder for each model that holds its input, its answer and a module
/// for each of `variants`, which are file names with backends. Returns those folders.
pub fn compile(
    tools: &Tools,
    sources: &[PathBuf],
    variants: &[(&str, Backend)],
    destination: &Path,
) -> Result<Vec<PathBuf>> {
    if destination.exists() {
        fs::remove_dir_all(destination)?;
    }
    let mut folders = Vec::new();
    for source in sources {
        let folder = destination.join(source.file_name().context("a model has no name")?);
        fs::create_dir_all(&folder)?;
        for &(name, backend) in variants {
            fs::copy(tools.module(&source.join(SOURCE), backend)?, folder.join(name))?;
        }
        for file in [INPUT, EXPECTED] {
            fs::copy(source.join(file), folder.join(file))?;
        }
        folders.push(folder);
    }
    Ok(folders)
}
