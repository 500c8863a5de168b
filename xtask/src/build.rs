//! `cargo xtask build`

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde::Deserialize;

use crate::drivers::Drivers;
use crate::process::Run;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    /// The drivers to build in, separated by commas; `all`; or nothing
    #[arg(long, value_name = "LIST", default_value = "all")]
    drivers: Drivers,
    /// The target to build for [default: this machine]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let host = Command::new("rustc").arg("--print=host-tuple").read()?;
    let host = host.trim();
    let target = options.target.as_deref().unwrap_or(host);
    ensure_hosted(target)?;

    // Without `--target`, a host build shares its work with `cargo build --release`.
    let cross_target = Some(target).filter(|&target| target != host);
    let built = compile_cli(workspace, &options.drivers, cross_target)?;
    let folder = workspace.target("dist").join(target);
    fs::create_dir_all(&folder)?;
    let binary = folder.join(built.file_name().context("cargo named no binary")?);
    fs::copy(&built, &binary)?;
    println!("{}", binary.display());
    Ok(())
}

/// Builds `yuree` for release, and returns where cargo put it.
pub fn compile_cli(
    workspace: &Workspace,
    drivers: &Drivers,
    target: Option<&str>,
) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Message {
        executable: Option<PathBuf>,
    }

    let messages = workspace
        .cargo("build")
        .args(["--release", "--package=yuree-cli"])
        .arg("--message-format=json-render-diagnostics")
        .args(drivers.cargo_flags())
        .args(target.map(|target| format!("--target={target}")))
        .read()?;
    messages
        .lines()
        .find_map(|line| serde_json::from_str::<Message>(line).ok()?.executable)
        .context("cargo built no binary")
}

fn ensure_hosted(target: &str) -> Result<()> {
    let known = Command::new("rustc").arg("--print=target-list").read()?;
    ensure!(
        known.lines().any(|line| line == target),
        "unknown target `{target}`; `rustc --print=target-list` gives the choices"
    );
    let settings = Command::new("rustc").args(["--print=cfg", "--target", target]).read()?;
    ensure!(
        settings.lines().any(|line| matches!(line, "unix" | "windows")),
        "`yuree` needs a Unix or Windows target, which `{target}` is not; \
         there, depend on yuree-core and yuree-vmla as examples/bare does"
    );
    Ok(())
}
