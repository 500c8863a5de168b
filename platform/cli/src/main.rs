//! The `yuree` command line.

mod commands;
mod compiler;
mod console;
mod drivers;
mod failure;
mod flags;
mod inspection;
mod invocation;
mod module_file;
mod on_demand;
mod output_file;
mod profile;
mod result_files;
mod results;
mod session;
mod signals;
mod verification;

use std::process::ExitCode;

use clap::Parser;

use failure::Failure;
use flags::{BenchFlags, Cli, Command, InputFlags};
use on_demand::compile_models;

fn main() -> ExitCode {
    execute().map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn execute() -> Result<(), Failure> {
    let arguments = flags::normalise(std::env::args_os().skip(1))?;
    let mut command = Cli::parse_from(arguments).command;
    match &mut command {
        Command::Run(flags) | Command::Bench(BenchFlags { run: flags, .. }) => {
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
        Command::Run(flags) => commands::run(&flags),
        Command::Bench(flags) => commands::bench(&flags),
        Command::Check(flags) => commands::check(&flags),
        Command::Inspect(flags) => commands::inspect(&flags),
        Command::Compile(flags) => commands::compile(&flags),
        Command::Verify(flags) => commands::verify(&flags),
        Command::Devices => commands::devices(),
        Command::Completions { shell } => commands::completions(shell),
    }
}
