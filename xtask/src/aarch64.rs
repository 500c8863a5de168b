//! `cargo xtask aarch64`

use std::env;

use anyhow::{Context, Result};

use crate::cross::Target;
use crate::process::Run;
use crate::workspace::Workspace;

const TRIPLE: &str = "aarch64-unknown-linux-gnu";
const CASES: &str = "YUREE_TEST_CASES";

#[derive(clap::Args)]
pub struct Options {
    /// Further arguments for `cargo test`, such as a test's name
    #[arg(last = true)]
    arguments: Vec<String>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    Target::named(TRIPLE)?
        .cargo(workspace, "test", &[])?
        .args(["--quiet", "--tests", "--package=yuree-core", "--package=yuree-vmla"])
        .arg(format!("--config=target.{TRIPLE}.runner='qemu-aarch64 -L /usr/aarch64-linux-gnu'"))
        // Most of an emulated test's time would go into its unoptimised assembler.
        .arg("--config=profile.dev.package.yuree-conformance.opt-level=2")
        .arg("--config=profile.dev.debug=false")
        .env("CARGO_INCREMENTAL", "0")
        .args(&options.arguments)
        // Emulated code is some ten times slower.
        .env(CASES, env::var_os(CASES).unwrap_or_else(|| "10".into()))
        .run()
        .context(
            "these tests need Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross",
        )
}
