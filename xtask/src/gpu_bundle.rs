//! `cargo xtask gpu-bundle`

mod benchmarks;
mod timer;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use walkdir::WalkDir;
use yuree_compile::Backend;

use crate::build::product;
use crate::drivers::Drivers;
use crate::iree::Tools;
use crate::models::ModelsOption;
use crate::process::Run;
use crate::workspace::Workspace;
use crate::{bench, e2e};

const MOST_BYTES: u64 = 50 << 20;
const SCRIPT: &str = "xtask/src/gpu_bundle/run.sh";
const HAL_KERNELS: &str = "tests/conformance/src/hal/kernels.mlir";
const UPSTREAM_BENCHMARK: &str = "iree-benchmark-module";

#[derive(clap::Args)]
pub struct Options {
    /// The drivers to check, separated by commas, or `all`
    #[arg(long, value_name = "LIST", default_value = "cuda")]
    drivers: Drivers,
    /// The side of the matrices that are multiplied
    #[arg(long, value_name = "N", default_value = "2048")]
    #[arg(value_parser = clap::value_parser!(u32).range(8..=8192))]
    matmul: u32,
    /// Leaves out MiniLM, which is fetched from Hugging Face
    #[arg(long)]
    no_minilm: bool,
    #[command(flatten)]
    models: ModelsOption,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let targets =
        Vec::from_iter(Backend::ALL.into_iter().filter(|it| options.drivers.contains(it.name())));
    ensure!(!targets.is_empty(), "--drivers names no driver to check");
    let (models, tools) = (options.models.find(workspace)?, Tools::install(workspace)?);

    let folder = workspace.target("gpu-bundle");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let source = workspace.root().join(HAL_KERNELS);
    for &backend in &targets {
        let kernels =
            tools.plain_module(&source, Some(backend), &["--compile-mode=hal-executable"])?;
        place(&kernels, &folder.join("kernels").join(backend.name()))?;
    }
    let names = Vec::from_iter(
        targets.iter().map(|&it| if it == Backend::Vmla { "vmvx" } else { it.name() }),
    );
    e2e::prepare(workspace, &tools, &names, &[], &folder.join("e2e"))?;
    let benchmarks = benchmarks::Writer { workspace, tools: &tools, targets: &targets };
    benchmarks.matmul(options.matmul, &folder.join("benchmarks"))?;
    benchmarks.models(&models, &folder.join("benchmarks"))?;
    if !options.no_minilm {
        benchmarks
            .without_weights(&bench::minilm(workspace)?, &folder.join("benchmarks/minilm"))?;
    }
    for program in programs(workspace, &tools)? {
        place(&program, &folder.join("bin").join(program.file_name().context("not a file")?))?;
    }
    // Last, so that a bundle which was cut short cannot be run.
    place(&workspace.root().join(SCRIPT), &folder.join("run.sh"))?;

    let sizes = WalkDir::new(&folder).into_iter().map(|entry| Ok(entry?.metadata()?.len()));
    let bytes = sizes.sum::<Result<u64>>()?;
    let mebibytes = bytes as f64 / f64::from(1 << 20);
    ensure!(
        bytes < MOST_BYTES,
        "the bundle has {mebibytes:.1} MiB, not under 50; name fewer --drivers"
    );
    eprintln!(
        "The bundle has {mebibytes:.1} MiB. Copy this folder to a machine, and start its run.sh:"
    );
    println!("{}", folder.display());
    Ok(())
}

fn programs(workspace: &Workspace, tools: &Tools) -> Result<[PathBuf; 4]> {
    let build = |what: &[&str]| product(workspace.cargo("build").arg("--release").args(what));
    Ok([
        build(&["--package=yuree-cli"])?,
        build(&["--package=yuree-e2e"])?,
        build(&["--package=yuree-conformance", "--example=hal-suite"])?,
        upstream_benchmark(tools.command("python"))?,
    ])
}

/// The program itself. The one among the tools is a Python script that starts it.
fn upstream_benchmark(mut python: Command) -> Result<PathBuf> {
    let folder =
        python.args(["-c", "import iree._runtime_libs as it; print(it.__path__[0])"]).read()?;
    Ok(Path::new(folder.trim_end()).join(UPSTREAM_BENCHMARK))
}

fn place(file: &Path, destination: &Path) -> Result<()> {
    fs::create_dir_all(destination.parent().context("not a file")?)?;
    Ok(fs::copy(file, destination).map(drop)?)
}
