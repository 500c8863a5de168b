//! Builds, tests and benchmarks Yuree. Run it as `cargo xtask`.

mod aarch64;
mod bench;
mod build;
mod c;
mod cross;
mod docs;
mod drivers;
mod e2e;
mod firmware;
mod fixtures;
mod fuzz;
mod gpu_bundle;
mod iree;
mod library;
mod markdown;
mod models;
mod package;
mod private_symbols;
mod process;
mod size;
mod static_kernels;
mod suite;
mod test;
mod wasm;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

use crate::workspace::Workspace;

/// Builds, tests and benchmarks Yuree.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds what a target can use (`yuree`, the C library, a .wasm) into target/dist/TRIPLE/
    Build(build::Options),
    /// Runs every test, after installing the IREE tools under target/
    Test(test::Options),
    /// Runs the end-to-end programs on each backend, and compares them with NumPy
    E2e(e2e::Options),
    /// Builds the firmware examples, runs them under QEMU and checks their answers
    Firmware(firmware::Options),
    /// Reports the flash, arena and stack of each firmware, and enforces their limits
    Size(size::Options),
    /// Builds the C library, and runs its tests and its example
    C(c::Options),
    /// Writes the C header again, from the library's source
    Header,
    /// Builds the WebAssembly module and its page into target/web, and tests them
    Wasm(wasm::Options),
    /// Builds the WebAssembly module into platform/c/js, as `npm pack` there does
    Npm,
    /// Runs the tests of the core and of vmla on an emulated aarch64
    Aarch64,
    /// Fuzzes the parsers and the engines
    Fuzz(fuzz::Options),
    /// Times Yuree and upstream IREE on the same modules
    Bench(bench::Options),
    /// Recompiles the modules that are checked in
    Fixtures(fixtures::Options),
    /// Packs the GPU checks into a folder that runs without cargo, Python or a network
    GpuBundle(gpu_bundle::Options),
    /// Runs the commands that the docs show, and checks their links
    Docs(docs::Options),
    /// Makes the packages for cargo, pip, npm and CMake, and uses each outside the checkout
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
        Task::C(options) => c::run(&workspace, &options),
        Task::Header => c::write_header(&workspace),
        Task::Wasm(options) => wasm::run(&workspace, &options),
        Task::Npm => wasm::complete_package(&workspace),
        Task::Aarch64 => aarch64::run(&workspace),
        Task::Fuzz(options) => fuzz::run(&workspace, &options),
        Task::Bench(options) => bench::run(&workspace, &options),
        Task::Fixtures(options) => fixtures::run(&workspace, &options),
        Task::GpuBundle(options) => gpu_bundle::run(&workspace, &options),
        Task::Docs(options) => docs::run(&workspace, &options),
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
