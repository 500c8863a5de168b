//! `cargo xtask aarch64`

use std::env;
use std::process::Command;

use anyhow::{Context, Result};

use crate::cross::Target;
use crate::process::Run;
use crate::workspace::Workspace;

const TRIPLE: &str = "aarch64-unknown-linux-gnu";
const CASES: &str = "YUREE_TEST_CASES";

/// A tenth of the usual, as emulation is slow.
const FEW_CASES: &str = "12";

pub fn run(workspace: &Workspace) -> Result<()> {
    for tool in ["qemu-aarch64", "aarch64-linux-gnu-gcc"] {
        Command::new(tool).arg("--version").read().context(
            "these tests need Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross",
        )?;
    }
    Target::named(TRIPLE)?
        .cargo(workspace, "test", &[])?
        .args(["--quiet", "--tests", "--no-fail-fast"])
        .args(["--package=yuree-core", "--package=yuree-vmla"])
        .arg(format!("--config=target.{TRIPLE}.runner='qemu-aarch64 -L /usr/aarch64-linux-gnu'"))
        // Most of an emulated test's time would go into its unoptimised assembler.
        .arg("--config=profile.dev.package.yuree-conformance.opt-level=2")
        .arg("--config=profile.dev.debug=false")
        .env("CARGO_INCREMENTAL", "0")
        .env(CASES, env::var_os(CASES).unwrap_or_else(|| FEW_CASES.into()))
        .run()
}
