//! `yuree completions`.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::console;
use crate::failure::Failure;
use crate::flags::Cli;

pub fn completions(shell: Shell) -> Result<(), Failure> {
    // The generator panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "yuree", &mut script);
    let mut out = console::stdout();
    out.write_all(&script)?;
    Ok(out.flush()?)
}
