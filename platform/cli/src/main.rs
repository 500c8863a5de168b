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
mod output_file;
mod profile;
mod results;
mod session;

use std::process::ExitCode;

use clap::Parser;

use failure::Failure;
use flags::{Cli, Command};

fn main() -> ExitCode {
    execute().map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn execute() -> Result<(), Failure> {
    let arguments = flags::normalise(std::env::args_os().skip(1))?;
    match Cli::parse_from(arguments).command {
        Command::Run(flags) => commands::run(&flags),
        Command::Bench(flags) => commands::bench(&flags),
        Command::Check(flags) => commands::check(&flags),
        Command::Inspect(flags) => commands::inspect(&flags),
        Command::Compile(flags) => commands::compile(&flags),
        Command::Devices => commands::devices(),
    }
}
