//! `cargo xtask test`

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::drivers::Drivers;
use crate::iree::{CUDA_FLAGS, HOST_CPU_FLAGS, Tools, VMVX_FLAGS, VULKAN_FLAGS};
use crate::models::{self, ModelsOption};
use crate::process::{self, Run};
use crate::workspace::Workspace;

const SKIP_MARK: &str = "SKIPPED:";

#[derive(clap::Args)]
pub struct Options {
    /// The drivers to test, separated by commas; `all`; or nothing
    #[arg(long, value_name = "LIST", default_value = "all")]
    drivers: Drivers,
    /// Fails if any test has to be skipped
    #[arg(long)]
    require_all: bool,
    #[command(flatten)]
    models: ModelsOption,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let has_vmla = options.drivers.contains("vmla");
    let mut cargo = workspace.cargo("test");
    cargo.args(["--workspace", "--no-fail-fast"]);
    if !has_vmla {
        let users = ["yuree-vmla", "yuree-conformance", "embed"];
        cargo.args(users.map(|package| format!("--exclude={package}")));
        cargo.args(options.drivers.cargo_flags());
    }

    let mut skipped = BTreeSet::new();
    let sources = options.models.find(workspace)?;
    ensure!(
        !(has_vmla && options.require_all && sources.is_empty()),
        "--require-all needs the models, but {}",
        models::NOT_FOUND
    );
    match Tools::install(workspace) {
        Ok(tools) => {
            cargo.env("YUREE_IREE_BIN", tools.bin());
            if has_vmla && !sources.is_empty() {
                let compiled = workspace.target("models/test");
                let variants = [
                    (models::MODULE, VMVX_FLAGS),
                    ("cpu.vmfb", HOST_CPU_FLAGS),
                    ("vulkan.vmfb", VULKAN_FLAGS),
                    ("cuda.vmfb", CUDA_FLAGS),
                ];
                models::compile(workspace, &tools, &sources, &variants[..3], &compiled)?;
                cargo.env("YUREE_MODELS", compiled);
            }
        }
        Err(error) if options.require_all => return Err(error),
        Err(error) => {
            skipped.insert(format!("all that needs the IREE tools: {error:#}"));
        }
    }

    skipped.extend(run_noting_skips(&mut cargo)?);
    if has_vmla {
        run_bare_example(workspace)?;
    }

    for driver in options.drivers.left_out() {
        eprintln!("NOT BUILT: the {driver} driver and its tests");
    }
    for reason in &skipped {
        eprintln!("{SKIP_MARK} {reason}");
    }
    ensure!(
        skipped.is_empty() || !options.require_all,
        "--require-all was given, and the tests above were skipped"
    );
    let scope = if skipped.is_empty() { "" } else { " that ran" };
    eprintln!("All tests{scope} passed.");
    Ok(())
}

/// Runs tests, and returns the reasons that they gave for skipping.
fn run_noting_skips(tests: &mut Command) -> Result<Vec<String>> {
    // The harness would otherwise swallow what a passing test prints.
    tests.env("RUST_TEST_NOCAPTURE", "1");
    let mut child = tests.stderr(Stdio::piped()).spawn()?;
    let stderr = child.stderr.take().expect("standard error is piped");
    let mut reasons = Vec::new();
    for line in BufReader::new(stderr).split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        eprintln!("{line}");
        reasons.extend(line.split_once(SKIP_MARK).map(|(_, reason)| reason.trim().to_owned()));
    }
    process::check(tests, child.wait()?)?;
    Ok(reasons)
}

fn run_bare_example(workspace: &Workspace) -> Result<()> {
    workspace
        .cargo("run")
        .args(["--release", "--manifest-path=examples/bare/Cargo.toml", "--target-dir"])
        .arg(workspace.target("bare"))
        .run()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_not_hidden_by_the_search_for_skips() {
        assert!(run_noting_skips(&mut Command::new("false")).is_err());
        assert!(run_noting_skips(&mut Command::new("true")).unwrap().is_empty());
    }
}
