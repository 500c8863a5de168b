//! What every Yuree driver must pass, and the tools that the project's tests share.
//!
//! [`hal`] is the suite for drivers. The programs are in `fixtures/`, and the tests that run them in `tests/programs/`.

pub mod assembler;
pub mod hal;

use std::io::{self, Write};

/// Reports that a test cannot run here, in the form that `cargo xtask test` collects.
pub fn skip(reason: &str) {
    // Unlike `eprintln!`, this gets past the test harness's capture.
    writeln!(io::stderr(), "SKIPPED: {reason}").expect("standard error is open");
}
