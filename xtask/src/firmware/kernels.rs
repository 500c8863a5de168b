//! Compiling a model to native kernels that a firmware links.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use crate::iree::{REQUIREMENTS, Tools};
use crate::models;
use crate::process::Run;
use crate::workspace::Workspace;

pub const OBJECT: &str = "kernels.o";

const FLAGS: &[&str] = &[
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    // With Rust's three-part spelling, the kernels would pass doubles to the wrong helpers.
    "--iree-llvmcpu-target-triple=thumbv7em-unknown-none-eabihf",
    "--iree-llvmcpu-target-cpu=cortex-m4",
    "--iree-llvmcpu-target-float-abi=hard",
    "--iree-llvmcpu-debug-symbols=false",
    "--iree-llvmcpu-link-embedded=false",
    "--iree-llvmcpu-link-static",
];

/// A folder with the module and the object file of the model in `source`.
pub fn for_cortex_m4(workspace: &Workspace, tools: &Tools, source: &Path) -> Result<PathBuf> {
    let text = fs::read(models::tosa(workspace, tools, source)?)?;
    workspace.cached((&text, REQUIREMENTS, FLAGS), "native", |folder| {
        fs::create_dir(folder)?;
        // The library, and so its symbol, is named after this file.
        fs::write(folder.join("model.mlir"), &text)?;
        tools
            .command("iree-compile")
            .current_dir(folder)
            .args(["model.mlir", "-o", models::MODULE])
            .args(FLAGS)
            .arg(format!("--iree-llvmcpu-static-library-output-path={OBJECT}"))
            .run()
    })
}
