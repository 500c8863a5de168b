//! `cargo xtask e2e`

use std::num::NonZero;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use yuree_compile::Recipe;

use crate::drivers::Drivers;
use crate::iree::Tools;
use crate::process::Run;
use crate::suite;
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("models").args(["onnx", "sweep"]))]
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
    #[arg(long, value_name = "DIR", conflicts_with = "models")]
    suite: Option<PathBuf>,
    /// Runs ONNX's node tests instead
    #[arg(long)]
    onnx: bool,
    /// Runs generated TensorFlow Lite and ONNX models instead, 2048 unless a count is given
    #[arg(long, value_name = "COUNT", num_args = 0..=1, require_equals = true, default_missing_value = "2048")]
    sweep: Option<NonZero<u32>>,
    /// Runs only this many of the node tests or the generated models
    #[arg(long, value_name = "N", requires = "models")]
    sample: Option<NonZero<u32>>,
    /// Runs only those of them whose names match
    #[arg(long, value_name = "REGEX", requires = "models")]
    matching: Option<String>,
    /// Compiles this many of those at once [default: one for each processor]
    #[arg(long, value_name = "N", requires = "models")]
    jobs: Option<NonZero<usize>>,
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
        runner.args(options.excuse_upstream.then_some("--excuse-upstream"));
        runner
    };
    let targets = runner().arg("--print-targets").read();
    let targets = targets.ok().context("cannot run these backends")?;

    let mut suite_flags = Vec::from_iter(options.onnx.then(|| "--onnx".to_owned()));
    suite_flags.extend(options.sweep.map(|count| format!("--sweep={count}")));
    if let Some(suite) = &options.suite {
        fs::metadata(suite)?;
        suite_flags.push(format!("--suite={}", path::absolute(suite)?.display()));
    }
    suite_flags.extend((options.seed != 0).then(|| format!("--seed={}", options.seed)));
    let only = options.only.as_ref().map(|name| format!("--only={name}"));

    fs::create_dir_all(workspace.target("e2e"))?;
    let scratch = tempfile::tempdir_in(workspace.target("e2e"))?;
    let targets = Vec::from_iter(targets.lines());
    let folder = if options.onnx || options.sweep.is_some() {
        prepare_models(workspace, &tools, &targets, options)?
    } else {
        let flags = Vec::from_iter(suite_flags.iter().chain(&only).cloned());
        match options.suite {
            Some(_) => prepare_checks(workspace, &tools, &targets, &flags, scratch.path())?,
            None => prepare(workspace, &tools, &targets, &flags, scratch.path())?,
        }
        scratch.path().into()
    };

    let pause = options.pause_every.map(|fuel| format!("--pause-every={fuel}"));
    suite_flags.extend(pause.clone());
    let words = ["cargo", "xtask", "e2e"].into_iter().chain(suite_flags.iter().map(|it| &it[..]));
    let started_as = format!("--started-as={}", shlex::try_join(words)?);
    let status = runner().arg(folder).args(&only).args(pause).arg(started_as).status()?;
    ensure!(status.success(), "the end-to-end run failed");
    Ok(())
}

/// Writes and compiles the node tests or the sweep. The folder is kept, to be run again.
fn prepare_models(
    workspace: &Workspace,
    tools: &Tools,
    targets: &[&str],
    options: &Options,
) -> Result<PathBuf> {
    let (name, script) =
        if options.onnx { ("onnx", "prepare.onnx_nodes") } else { ("sweep", "generator") };
    let is_whole = options.sample.is_none() && options.only.is_none() && options.matching.is_none();
    let folder = workspace.target(&format!("e2e/{name}{}", if is_whole { "" } else { "-part" }));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let mut python = python(workspace, tools, script);
    python.arg(&folder).arg(format!("--seed={}", options.seed));
    python.args(options.sweep.map(|count| format!("--count={count}")));
    python.args(options.sample.map(|count| format!("--sample={count}")));
    python.args(options.only.as_ref().map(|name| format!("--only={name}")));
    python.args(options.matching.as_ref().map(|pattern| format!("--matching={pattern}")));
    ensure!(python.status()?.success(), "cannot prepare the models");
    let cache = workspace.target("cache").join(name);
    suite::compile_models(tools, &folder, targets, &Recipe::default(), &cache, options.jobs)?;
    Ok(folder)
}

/// Writes our programs' modules for `targets`, and their answers, to a folder for `yuree-e2e`.
pub fn prepare(
    workspace: &Workspace,
    tools: &Tools,
    targets: &[&str],
    flags: &[String],
    folder: &Path,
) -> Result<()> {
    let folder = path::absolute(folder)?;
    let status = python(workspace, tools, "prepare").arg(&folder).args(flags).status()?;
    ensure!(status.success(), "cannot prepare the programs");
    let cache = workspace.target("cache/programs");
    suite::compile_models(tools, &folder, targets, &Recipe::default(), &cache, None)
}

/// As [`prepare`], for upstream's tests. They are of the runtime, so their modules are plain.
fn prepare_checks(
    workspace: &Workspace,
    tools: &Tools,
    targets: &[&str],
    flags: &[String],
    folder: &Path,
) -> Result<()> {
    let write = || {
        let status = python(workspace, tools, "prepare.checks").arg(folder).args(flags).status()?;
        ensure!(status.success(), "cannot prepare the programs");
        Ok(())
    };
    write()?;
    let cache = workspace.target("cache/checks");
    suite::compile_models(tools, folder, targets, &Recipe::Plain, &cache, None)?;
    write()
}

fn python(workspace: &Workspace, tools: &Tools, module: &str) -> Command {
    let mut python = tools.command("python");
    python.current_dir(workspace.root().join("tests/e2e")).args(["-m", module]);
    python
}
