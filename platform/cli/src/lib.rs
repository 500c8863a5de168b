//! The `yuree` command line, as a library for its binary and for the Python package.

mod callee;
mod commands;
mod compiler;
mod console;
mod drivers;
mod each;
mod failure;
mod flags;
mod inspection;
mod interface;
mod invocation;
mod module_file;
mod on_demand;
mod output_file;
mod profile;
#[cfg(feature = "vmla")]
mod program;
mod progress;
mod result_files;
mod results;
mod session;
mod signals;
mod verification;

use std::ffi::OsString;

use clap::Parser;

#[doc(hidden)]
pub use drivers::{Drivers, SANDBOX, Settings, outside_sandbox};
use failure::Failure;
use flags::{BenchFlags, Cli, Command, InputFlags, SeriesFlags};
use on_demand::compile_models;

/// Carries out a command line, less the program's name, and gives its exit status.
///
/// It takes the process for its own: `--help` and a mistaken flag end it.
pub fn run(arguments: impl Iterator<Item = OsString>) -> u8 {
    execute(arguments).map_or_else(Failure::report, |()| 0)
}

fn execute(arguments: impl Iterator<Item = OsString>) -> Result<(), Failure> {
    let arguments = flags::normalise(arguments)?;
    let mut command = Cli::parse_from(arguments).command;
    if let Command::Run(flags) = &mut command {
        flags.run.input.each = flags.each;
    }
    match &mut command {
        Command::Run(SeriesFlags { run: flags, .. })
        | Command::Bench(BenchFlags { run: flags, .. }) => {
            let (devices, function) = (&flags.runtime.device, flags.function.as_deref());
            compile_models(&mut flags.module, devices, function, &mut flags.input)?;
        }
        Command::Inspect(flags) => compile_models(
            &mut flags.module,
            &flags.device,
            flags.function.as_deref(),
            &mut flags.input,
        )?,
        Command::Check(flags) => compile_models(
            &mut flags.module,
            &flags.runtime.device,
            None,
            &mut InputFlags::default(),
        )?,
        _ => {}
    }
    match command {
        Command::Run(flags) => commands::run(&flags.run),
        Command::Bench(flags) => commands::bench(&flags),
        Command::Check(flags) => commands::check(&flags),
        Command::Inspect(flags) => commands::inspect(&flags),
        Command::Compile(flags) => commands::compile(&flags),
        Command::Verify(flags) => commands::verify(&flags),
        Command::Cached(flags) => commands::cached(&flags),
        Command::Devices => commands::devices(),
        Command::Completions { shell } => commands::completions(shell),
    }
}
