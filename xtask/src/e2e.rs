//! `cargo xtask e2e`

use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use crate::drivers::Drivers;
use crate::iree::{CUDA_FLAGS, HOST_CPU_FLAGS, Tools, VMVX_FLAGS, VULKAN_FLAGS};
use crate::process::Run;
use crate::workspace::Workspace;

const TARGETS: [(&str, &[&str]); 4] =
    [("vmvx", VMVX_FLAGS), ("cpu", HOST_CPU_FLAGS), ("vulkan", VULKAN_FLAGS), ("cuda", CUDA_FLAGS)];

#[derive(clap::Args)]
pub struct Options {
    /// From reference, vmla, vmla-reference, cpu, vulkan, cuda and iree [default: all available]
    #[arg(long, value_name = "LIST")]
    target_backends: Vec<String>,
    /// The drivers to build in, separated by commas; the default is all
    #[arg(long, value_name = "LIST")]
    drivers: Option<Drivers>,
    /// Runs one program, or one of its cases
    #[arg(long, value_name = "PROGRAM[/CASE]")]
    only: Option<String>,
    /// Runs a folder of `check` programs (.mlir) or VM assembly (.vmasm) instead
    #[arg(long, value_name = "DIR", conflicts_with = "onnx")]
    suite: Option<PathBuf>,
    /// Runs ONNX's node tests instead, with --excuse-upstream
    #[arg(long)]
    onnx: bool,
    /// Runs only this many of ONNX's tests
    #[arg(long, value_name = "N", requires = "onnx", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// Chooses the programs' inputs, and the sample
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u32,
    /// Passes what the compiler cannot build, and what upstream's runtime fails too
    #[arg(long)]
    excuse_upstream: bool,
    /// Pauses and resumes Yuree's calls each time that this much fuel is spent
    #[arg(long, value_name = "FUEL")]
    pause_every: Option<u64>,
    /// Rewrites tests/e2e/compilers with each compiler release, and runs nothing
    #[arg(long, exclusive = true)]
    recompile_releases: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let tools = Tools::install(workspace)?;
    if options.recompile_releases {
        return python(workspace, &tools, "prepare.compilers").run();
    }
    let runner = || {
        let mut runner = workspace.cargo("run");
        runner.args(["--quiet", "--package=yuree-e2e"]);
        runner.args(options.drivers.iter().flat_map(Drivers::cargo_flags));
        runner.args(["--", "--python"]).arg(tools.bin().join("python"));
        runner.args(options.target_backends.iter().map(|it| format!("--target-backends={it}")));
        runner.args((options.excuse_upstream || options.onnx).then_some("--excuse-upstream"));
        runner
    };
    let targets = runner().arg("--print-targets").read();
    let targets = targets.ok().context("cannot run these backends")?;

    let mut suite_flags = Vec::from_iter(options.onnx.then(|| "--onnx".to_owned()));
    if let Some(suite) = &options.suite {
        fs::metadata(suite)?;
        suite_flags.push(format!("--suite={}", path::absolute(suite)?.display()));
    }
    suite_flags.extend((options.seed != 0).then(|| format!("--seed={}", options.seed)));
    let only = options.only.as_ref().map(|name| format!("--only={name}"));

    fs::create_dir_all(workspace.target("e2e"))?;
    let folder = tempfile::tempdir_in(workspace.target("e2e"))?;
    let mut prepare = preparer(workspace, &tools, &Vec::from_iter(targets.lines()), folder.path());
    prepare.args(&suite_flags).args(&only).args(options.sample.map(|it| format!("--sample={it}")));
    ensure!(prepare.status()?.success(), "cannot prepare the programs");

    let pause = options.pause_every.map(|fuel| format!("--pause-every={fuel}"));
    suite_flags.extend(pause.clone());
    let words = ["cargo", "xtask", "e2e"].into_iter().chain(suite_flags.iter().map(|it| &it[..]));
    let started_as = format!("--started-as={}", shlex::try_join(words)?);
    let status = runner().arg(folder.path()).args(&only).args(pause).arg(started_as).status()?;
    ensure!(status.success(), "the end-to-end run failed");
    Ok(())
}

/// Writes our programs' modules for `targets`, and their answers, to a folder for `yuree-e2e`.
pub fn prepare(
    workspace: &Workspace,
    tools: &Tools,
    targets: &[&str],
    folder: &Path,
) -> Result<()> {
    preparer(workspace, tools, targets, &path::absolute(folder)?).run()
}

fn preparer(workspace: &Workspace, tools: &Tools, targets: &[&str], folder: &Path) -> Command {
    let mut python = python(workspace, tools, "prepare");
    python.arg(folder).arg("--cache").arg(workspace.target("cache/e2e"));
    for (name, flags) in TARGETS.iter().filter(|(name, _)| targets.contains(name)) {
        python.arg(format!("--target={name} {}", flags.join(" ")));
    }
    python
}

fn python(workspace: &Workspace, tools: &Tools, module: &str) -> Command {
    let mut python = tools.command("python");
    python.current_dir(workspace.root().join("tests/e2e")).args(["-m", module]);
    python
}
