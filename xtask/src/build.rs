//! `cargo xtask build`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use fs_err as fs;
use serde::Deserialize;

use crate::cross::Target;
use crate::drivers::Drivers;
use crate::library::{self, Library};
use crate::process::Run;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    /// The drivers to build in, separated by commas; `all` that the target can have; or nothing
    #[arg(long, value_name = "LIST", default_value = "all")]
    drivers: Drivers,
    /// The target to build for [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// What to leave out of the C library or the .wasm, to save room
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(library::OPTIONAL))]
    without: Vec<String>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let target = options.target.as_deref().map_or_else(Target::host, Target::named)?;
    let drivers = options.drivers.on(&target)?;
    let mut files = Vec::new();
    if target.is_hosted() {
        files.push(compile_cli(workspace, &drivers, Some(&target))?);
    }
    let library = Library { target: &target, drivers: &drivers, without: &options.without };
    files.extend(library.build(workspace, "release")?);

    let folder = workspace.target("dist").join(&target.triple);
    fs::create_dir_all(&folder)?;
    for file in files {
        let copy = folder.join(file.file_name().context("cargo named no file")?);
        fs::copy(&file, &copy)?;
        println!("{}", copy.display());
    }
    Ok(())
}

/// Builds `yuree` for release, by default for this machine, and returns where cargo put it.
pub fn compile_cli(
    workspace: &Workspace,
    drivers: &Drivers,
    target: Option<&Target>,
) -> Result<PathBuf> {
    let mut cargo = match target {
        Some(target) => target.cargo(workspace, "build", &[])?,
        None => workspace.cargo("build"),
    };
    product(cargo.args(["--release", "--package=yuree-cli"]).args(drivers.cargo_flags()))
}

/// Runs a cargo that builds one thing, and returns where that is.
pub fn product(cargo: &mut std::process::Command) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Artifact {
        filenames: Vec<PathBuf>,
    }

    let messages = cargo.arg("--message-format=json-render-diagnostics").read()?;
    let last = messages.lines().rev().find_map(|line| serde_json::from_str::<Artifact>(line).ok());
    last.and_then(|last| last.filenames.into_iter().next()).context("cargo built nothing")
}
