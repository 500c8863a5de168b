//! `cargo xtask build`

use std::path::{Path, PathBuf};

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
    let folder = workspace.target("dist").join(&target.triple);
    let library = Library { target: &target, drivers: &drivers, without: &options.without };
    let mut files = library.install(workspace, "release", &folder)?;
    if target.is_hosted() {
        let binary = compile_cli(workspace, &drivers, Some(&target))?;
        let copy = folder.join(binary.file_name().context("cargo named no file")?);
        fs::copy(&binary, &copy)?;
        files.insert(0, copy);
    }
    files.iter().for_each(|file| println!("{}", file.display()));
    Ok(())
}

#[derive(clap::Args)]
pub struct YureeOption {
    /// The `yuree` command to use [default: build it]
    #[arg(long, value_name = "FILE")]
    yuree: Option<PathBuf>,
}

impl YureeOption {
    pub fn find(&self, workspace: &Workspace) -> Result<PathBuf> {
        self.yuree.clone().map_or_else(|| compile_cli(workspace, &Drivers::all(), None), Ok)
    }
}

/// Has `yuree` make a program of a module. Linking the lifter instead would slow every task's start.
pub fn make_program(
    yuree: &Path,
    module: &Path,
    function: Option<&str>,
    program: &Path,
) -> Result<()> {
    let mut compile = std::process::Command::new(yuree);
    compile.arg("compile").arg(module).arg("--output").arg(program);
    compile.args(function.map(|name| format!("--function={name}"))).run()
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
    products(cargo, &[])?.into_iter().next().context("cargo built nothing")
}

/// As [`product`], for all the files of that thing. `cargo rustc` passes `rustc_flags` on.
pub fn products(cargo: &mut std::process::Command, rustc_flags: &[&str]) -> Result<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Artifact {
        filenames: Vec<PathBuf>,
    }

    cargo.arg("--message-format=json-render-diagnostics");
    if !rustc_flags.is_empty() {
        cargo.arg("--").args(rustc_flags);
    }
    let messages = cargo.read()?;
    let last = messages.lines().rev().find_map(|line| serde_json::from_str::<Artifact>(line).ok());
    Ok(last.context("cargo built nothing")?.filenames)
}
