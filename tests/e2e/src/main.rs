//! Runs compiled programs on each backend, and compares the results with saved answers.
//!
//! `cargo xtask e2e` prepares the folder and starts this. Only the `iree` backends need Python.

mod backend;
mod client;
mod compare;
mod devices;
mod manifest;
mod plan;
#[cfg(feature = "vmla")]
mod programs;
mod protocol;
mod report;
mod trial;
mod worker;
mod yielding;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use backend::Backend;
use manifest::Manifest;
use plan::Program;

/// Runs compiled programs on each backend, and compares the results with saved answers.
#[derive(Parser)]
struct Options {
    /// The programs, as `cargo xtask e2e` prepares them
    #[arg(required_unless_present_any = ["print_targets", "serve"])]
    folder: Option<PathBuf>,
    /// From reference, vmla, vmla-reference, vmla-program, cpu, vulkan, cuda and iree
    /// [default: all available but vmla-program]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    target_backends: Vec<String>,
    /// Runs one program, or one of its cases
    #[arg(long, value_name = "PROGRAM[/CASE]")]
    only: Option<String>,
    /// Passes what the compiler cannot build, and what upstream's runtime fails too
    #[arg(long)]
    excuse_upstream: bool,
    /// Pauses and resumes Yuree's calls each time that this much fuel is spent
    #[arg(long, value_name = "FUEL", default_value_t = u64::MAX, hide_default_value = true)]
    pause_every: u64,
    /// The known failures [default: the project's own]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// The Vulkan device, by its position in `yuree devices` or a part of its name
    #[arg(long, value_name = "DEVICE", default_value = "0")]
    vulkan_device: String,
    /// A Python that has `iree-base-runtime`, for the `iree` backends
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// How to start this run again, for the commands that reproduce failures
    #[arg(long, value_name = "COMMAND")]
    started_as: Option<String>,
    /// Prints the compiler targets that the backends need, and runs nothing
    #[arg(long)]
    print_targets: bool,
    #[arg(long, hide = true)]
    serve: Option<Backend>,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    if let Some(backend) = options.serve {
        return worker::serve(backend, options);
    }
    let problem = |backend| client::Client::new(backend, options).connect().err();
    let (backends, skipped) =
        backend::choose(&options.target_backends, options.excuse_upstream, problem)?;
    if options.print_targets {
        let targets: BTreeSet<_> = backends.iter().map(|backend| backend.target()).collect();
        targets.iter().for_each(|target| println!("{target}"));
        return Ok(());
    }
    skipped.iter().for_each(|reason| eprintln!("SKIPPED: {reason}"));

    let mut programs = Program::find_all(options.folder.as_ref().context("name a folder")?)?;
    let manifest = Manifest::read(options.manifest.as_deref())?;
    match &options.only {
        Some(name) => plan::keep_only(&mut programs, name)?,
        None => manifest.check_names(&programs)?,
    }
    let has_cases = programs.iter().any(|program| !program.cases.is_empty());
    ensure!(
        has_cases,
        "there are no cases: in a suite, each is an export without arguments or results"
    );
    let trials = trial::run_all(&programs, &backends, options);
    let problems = report::print(&trials, &backends, &manifest, options);
    ensure!(problems == 0, "{problems} of the results above are not as they should be");
    Ok(())
}
