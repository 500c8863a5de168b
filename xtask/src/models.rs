//! Compiling a folder of TensorFlow Lite models, each with an input and its answer.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use crate::iree::{REQUIREMENTS, Tools, VMVX_FLAGS};
use crate::process::Run;
use crate::workspace::Workspace;

const SOURCE: &str = "model.tflite";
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

/// Fills `destination` with a folder for each model that holds its module, input and answer, and
/// returns those folders.
pub fn compile(
    workspace: &Workspace,
    tools: &Tools,
    sources: &[PathBuf],
    destination: &Path,
) -> Result<Vec<PathBuf>> {
    if destination.exists() {
        fs::remove_dir_all(destination)?;
    }
    let mut folders = Vec::new();
    for source in sources {
        let module = cached_module(workspace, tools, &source.join(SOURCE))
            .with_context(|| format!("cannot compile {}", source.display()))?;
        let folder = destination.join(source.file_name().context("a model has no name")?);
        fs::create_dir_all(&folder)?;
        fs::copy(module, folder.join(MODULE))?;
        for file in [INPUT, EXPECTED] {
            fs::copy(source.join(file), folder.join(file))?;
        }
        folders.push(folder);
    }
    Ok(folders)
}

fn cached_module(workspace: &Workspace, tools: &Tools, tflite: &Path) -> Result<PathBuf> {
    let mut key = DefaultHasher::new();
    (fs::read(tflite)?, REQUIREMENTS, VMVX_FLAGS).hash(&mut key);
    let folder = workspace.target(&format!("models/cache/{:016x}", key.finish()));
    let module = folder.join(MODULE);
    if module.exists() {
        return Ok(module);
    }

    eprintln!("Compiling {}", tflite.display());
    fs::create_dir_all(&folder)?;
    // The converter's own text output does not parse in IREE 3.14.
    let bytecode = folder.join("model.mlirbc");
    tools
        .command("tosa-converter-for-tflite")
        .arg(tflite)
        .args(["--bytecode", "-o"])
        .arg(&bytecode)
        .run()?;
    let text = tools.command("iree-opt").arg(&bytecode).read()?;
    // Convolutions do not compile with a dynamic batch size.
    fs::write(folder.join("model.mlir"), text.replace("tensor<?x", "tensor<1x"))?;
    tools
        .command("iree-compile")
        .current_dir(&folder)
        .args(["model.mlir", "-o", "unfinished.vmfb"])
        .args(VMVX_FLAGS)
        .run()?;
    fs::rename(folder.join("unfinished.vmfb"), &module)?;
    Ok(module)
}
