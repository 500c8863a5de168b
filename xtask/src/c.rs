//! `cargo xtask c` and `cargo xtask header`

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use fs_err as fs;

use crate::cross::Target;
use crate::drivers::Drivers;
use crate::iree::Tools;
use crate::library::{FOLDER, HEADER, Library};
use crate::process::Run;
use crate::workspace::Workspace;
use crate::{models, static_kernels};

const DIGITS: &str = "examples/digits/digits.mlir";
const LINTED_TARGETS: [&str; 2] = ["thumbv6m-none-eabi", "wasm32-unknown-unknown"];

#[derive(clap::Args)]
pub struct Options {
    /// The drivers to build in, separated by commas, or `all`
    #[arg(long, value_name = "LIST", default_value = "all")]
    drivers: Drivers,
    /// Runs Clippy on the library instead, for this machine, for firmware and for wasm32
    #[arg(long)]
    lint: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    if options.lint { lint(workspace) } else { test(workspace, &options.drivers) }
}

/// Checks the header, then builds and runs the C tests and the C example.
pub fn test(workspace: &Workspace, drivers: &Drivers) -> Result<()> {
    ensure!(drivers.contains("vmla"), "the C tests run on vmla; add it to --drivers");
    // Git may have changed the line endings.
    let committed = fs::read_to_string(workspace.root().join(HEADER))?.replace("\r\n", "\n");
    ensure!(committed == header(workspace)?, "{HEADER} is out of date; run `cargo xtask header`");

    let target = Target::host()?;
    let drivers = drivers.on(&target)?;
    let files =
        Library { target: &target, drivers: &drivers, without: &[] }.build(workspace, "dev")?;
    let compiled = |source: &str, objects: &[PathBuf]| -> Result<Command> {
        let program = workspace.target("c/program");
        Command::new(env::var_os("CC").unwrap_or_else(|| "cc".into()))
            .current_dir(workspace.root())
            .args(["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", source])
            .args(drivers.names().map(|name| format!("-DHAS_{}", name.to_uppercase())))
            .arg(format!("-I{FOLDER}/include"))
            .args(objects)
            .arg(&files[0])
            .args(["-lm", "-ldl", "-lpthread", "-o"])
            .arg(&program)
            .run()?;
        let mut command = Command::new(program);
        command.current_dir(workspace.root());
        Ok(command)
    };
    compiled("platform/c/tests/api.c", &[])?.run()?;
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        compiled("platform/c/tests/own_libm.c", &[])?.run()?;
    }
    if drivers.contains("cpu") {
        let (tools, model) = (Tools::install(workspace)?, workspace.root().join(DIGITS));
        let folder = static_kernels::compile(workspace, &tools, &model, "generic")?;
        let mut linked =
            compiled("platform/c/tests/linked.c", &[folder.join(static_kernels::OBJECT)])?;
        linked.arg(folder.join(models::MODULE)).run()?;
    }
    let printed = compiled("examples/c/main.c", &[])?.arg("examples/digits/digits.vmfb").read()?;
    print!("{printed}");
    ensure!(printed.starts_with("digit 3,"), "the C example did not read its drawing as a 3");
    Ok(())
}

fn lint(workspace: &Workspace) -> Result<()> {
    for target in LINTED_TARGETS.map(Target::named).into_iter().chain([Target::host()]) {
        let target = target?;
        let (all, none) = (Drivers::all().on(&target)?, "".parse().map_err(anyhow::Error::msg)?);
        for (drivers, without) in [(&all, &[][..]), (&none, &[]), (&all, &["modules".into()])] {
            let library = Library { target: &target, drivers, without };
            library.cargo(workspace, "clippy")?.args(["--quiet", "--", "--deny=warnings"]).run()?;
        }
    }
    Ok(())
}

pub fn write_header(workspace: &Workspace) -> Result<()> {
    Ok(fs::write(workspace.root().join(HEADER), header(workspace)?)?)
}

fn header(workspace: &Workspace) -> Result<String> {
    let folder = workspace.root().join(FOLDER);
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml"));
    let builder = cbindgen::Builder::new().with_config(config.map_err(|error| anyhow!(error))?);
    let mut text = Vec::new();
    builder.with_src(folder.join("src/lib.rs")).generate()?.write(&mut text);
    Ok(String::from_utf8(text)?)
}
