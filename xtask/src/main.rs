//! Builds, tests and benchmarks Yuree. Run it as `cargo xtask`.

mod bench;
mod build;
mod drivers;
mod fixtures;
mod iree;
mod models;
mod process;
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
    /// Times Yuree and upstream IREE on the same modules
    Bench(bench::Options),
    /// Recompiles the modules that are checked in
    Fixtures(fixtures::Options),
}

fn main() -> ExitCode {
    let task = Task::parse();
    let outcome = Workspace::locate().and_then(|workspace| match task {
        Task::Build(options) => build::run(&workspace, &options),
        Task::Test(options) => test::run(&workspace, &options),
        Task::Bench(options) => bench::run(&workspace, &options),
        Task::Fixtures(options) => fixtures::run(&workspace, &options),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
