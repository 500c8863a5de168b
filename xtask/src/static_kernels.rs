//! Compiling a model to native kernels that a program links.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use crate::iree::{REQUIREMENTS, Tools};
use crate::models;
use crate::process::Run;
use crate::workspace::Workspace;

pub const OBJECT: &str = "kernels.o";

pub const CORTEX_M4: &[&str] = &[
    // With Rust's three-part spelling, the kernels would pass doubles to the wrong helpers.
    "--iree-llvmcpu-target-triple=thumbv7em-unknown-none-eabihf",
    "--iree-llvmcpu-target-cpu=cortex-m4",
    "--iree-llvmcpu-target-float-abi=hard",
];
pub const HOST: &[&str] = &["--iree-llvmcpu-target-cpu=generic"];

const FLAGS: &[&str] = &[
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-debug-symbols=false",
    "--iree-llvmcpu-link-embedded=false",
    "--iree-llvmcpu-link-static",
];

/// A folder with the module and the object file of the MLIR file `source`.
pub fn compile(
    workspace: &Workspace,
    tools: &Tools,
    source: &Path,
    target: &[&str],
) -> Result<PathBuf> {
    let text = fs::read(source)?;
    workspace.cached((&text, REQUIREMENTS, FLAGS, target), "native", |folder| {
        fs::create_dir(folder)?;
        // The library, and so its symbol, is named after this file.
        fs::write(folder.join("model.mlir"), &text)?;
        tools
            .command("iree-compile")
            .current_dir(folder)
            .args(["model.mlir", "-o", models::MODULE])
            .args(FLAGS)
            .args(target)
            .arg(format!("--iree-llvmcpu-static-library-output-path={OBJECT}"))
            .run()
    })
}
