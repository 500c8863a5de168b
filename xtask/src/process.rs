//! Running other programs, with errors that say which one failed.

use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

pub trait Run {
    /// Runs the command to its end.
    fn run(&mut self) -> Result<()>;

    /// Runs the command to its end, and returns its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        check(self, status)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| cannot_start(self))?;
        check(self, output.status)?;
        Ok(String::from_utf8(output.stdout)?)
    }
}

pub fn check(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "{command:?} failed ({status})");
    Ok(())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}
