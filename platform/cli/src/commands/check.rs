//! `yuree check`.

use std::io::Write;

use clap::Args;

use crate::console;
use crate::failure::Failure;
use crate::flags::{ModuleFlags, RuntimeFlags};
use crate::invocation::Function;
use crate::module_file::ModuleFile;
use crate::session::{Listeners, with_session};

#[derive(Args)]
pub struct CheckFlags {
    #[command(flatten)]
    pub module: ModuleFlags,

    /// Run this test alone [default: every export that takes no arguments]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,

    #[command(flatten)]
    pub runtime: RuntimeFlags,
}

pub fn check(flags: &CheckFlags) -> Result<(), Failure> {
    let file = ModuleFile::open(&flags.module)?;
    let module = file.parse()?;
    let functions = match &flags.function {
        Some(name) => vec![Function::select(&module, Some(name))?],
        None => Function::all(&module).collect(),
    };
    let (tests, others): (Vec<_>, Vec<_>) =
        functions.iter().partition(|function| function.0.arguments().next().is_none());
    for function in others {
        console::note(format_args!("SKIPPED: `{}` takes arguments", function.name()));
    }
    if tests.is_empty() {
        return Err(Failure::Error(format!(
            "there is no test to run in {}: a test is an export that takes no arguments",
            file.name()
        )));
    }

    let (mut out, mut failed) = (console::stdout(), 0);
    for test in &tests {
        // Each test gets a session of its own, so that none sees another's globals.
        let mut is_loaded = false;
        let outcome = with_session(&file, &flags.runtime, Listeners::default(), |session| {
            is_loaded = true;
            test.call(session, &[]).map(drop)
        });
        match outcome {
            Ok(()) => writeln!(out, "[PASSED] {}", test.name())?,
            Err(failure) if !is_loaded => return Err(failure),
            Err(failure) => {
                failed += 1;
                writeln!(out, "[FAILED] {}\n  {}", test.name(), failure.into_message())?;
            }
        }
        out.flush()?;
    }
    if failed > 0 {
        return Err(Failure::Error(format!("{failed} of {} tests failed", tests.len())));
    }
    writeln!(out, "[SUCCESS] {0} of {0} tests passed.", tests.len())?;
    Ok(out.flush()?)
}
