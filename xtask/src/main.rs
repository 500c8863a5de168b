//! Builds, tests and benchmarks Yuree. Run it as `cargo xtask`.

mod bench;
mod build;
mod cross;
mod drivers;
mod e2e;
mod firmware;
mod fixtures;
mod fuzz;
mod gpu_bundle;
mod iree;
mod models;
mod package;
mod process;
mod size;
mod test;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

use crate::workspace::Workspace;

/// Builds, tests and benchmarks Yuree.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds the `yuree` binary into target/dist/TRIPLE/
    Build(build::Options),
    /// Runs every test, after installing the IREE tools under target/
    Test(test::Options),
    /// Runs the end-to-end programs on each backend, and compares them with NumPy
    E2e(e2e::Options),
    /// Builds the firmware examples, runs them under QEMU and checks their answers
    Firmware(firmware::Options),
    /// Reports the flash, arena and stack of each firmware, and enforces their limits
    Size(size::Options),
    /// Fuzzes the parsers and the engines
    Fuzz(fuzz::Options),
    /// Times Yuree and upstream IREE on the same modules
    Bench(bench::Options),
    /// Recompiles the modules that are checked in
    Fixtures(fixtures::Options),
    /// Packs the GPU checks into a folder that runs without cargo, Python or a network
    GpuBundle(gpu_bundle::Options),
    /// Packages the library crates, and runs a program outside the checkout against them
    Package(package::Options),
}

fn main() -> ExitCode {
    let task = Task::parse();
    let outcome = Workspace::locate().and_then(|workspace| match task {
        Task::Build(options) => build::run(&workspace, &options),
        Task::Test(options) => test::run(&workspace, &options),
        Task::E2e(options) => e2e::run(&workspace, &options),
        Task::Firmware(options) => firmware::run(&workspace, &options),
        Task::Size(options) => size::run(&workspace, &options),
        Task::Fuzz(options) => fuzz::run(&workspace, &options),
        Task::Bench(options) => bench::run(&workspace, &options),
        Task::Fixtures(options) => fixtures::run(&workspace, &options),
        Task::GpuBundle(options) => gpu_bundle::run(&workspace, &options),
        Task::Package(options) => package::run(&workspace, &options),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
