//! `cargo xtask test`

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use yuree_compile::Backend;

use crate::cross::Target;
use crate::drivers::Drivers;
use crate::iree::Tools;
use crate::models::{self, ModelsOption};
use crate::process::{self, Run};
use crate::workspace::Workspace;

const SKIP_MARK: &str = "SKIPPED:";

/// The file that each driver's tests find in a model's folder.
const MODULES: [(&str, Backend); 3] =
    [(models::MODULE, Backend::Vmla), ("cpu.vmfb", Backend::Cpu), ("vulkan.vmfb", Backend::Vulkan)];

/// The packages whose tests are left out with each driver.
const USERS: [(&str, &[&str]); 4] = [
    (
        "vmla",
        &[
            "yuree-vmla",
            "yuree-conformance",
            "yuree-fuzz",
            "yuree-kernels",
            "custom-module",
            "embed",
        ],
    ),
    ("cpu", &["yuree-cpu", "sentences"]),
    ("cuda", &["yuree-cuda", "yuree-cuda-double"]),
    ("vulkan", &["yuree-vulkan", "vulkan-sharing"]),
];
/// The packages that have a cargo feature for each driver.
const ASSEMBLERS: [&str; 2] = ["yuree-cli", "yuree-e2e"];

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
    let drivers = options.drivers.on(&Target::host()?)?;
    let sources = options.models.find(workspace)?;
    ensure!(
        !(options.require_all && sources.is_empty()),
        "--require-all needs the models, but {}",
        models::NOT_FOUND
    );

    let (mut skipped, mut environment) = (BTreeSet::new(), Vec::new());
    match Tools::install(workspace) {
        Ok(tools) => {
            environment.push(("YUREE_IREE_BIN", tools.bin().to_owned()));
            if !sources.is_empty() {
                let compiled = workspace.target("models/test");
                let variants = MODULES.into_iter().filter(|it| drivers.contains(it.1.name()));
                models::compile(&tools, &sources, &Vec::from_iter(variants), &compiled)?;
                environment.push(("YUREE_MODELS", compiled));
            }
        }
        Err(error) if options.require_all => return Err(error),
        Err(error) => {
            skipped.insert(format!("all that needs the IREE tools: {error:#}"));
        }
    }

    for mut cargo in test_commands(workspace, &drivers) {
        skipped.extend(run_noting_skips(cargo.envs(environment.clone()))?);
    }
    if drivers.contains("vmla") {
        run_bare_example(workspace)?;
    }

    for driver in drivers.left_out() {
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

fn test_commands(workspace: &Workspace, drivers: &Drivers) -> Vec<Command> {
    let test = || {
        let mut cargo = workspace.cargo("test");
        cargo.arg("--no-fail-fast");
        cargo
    };
    let mut most = test();
    most.arg("--workspace");
    if drivers.left_out().next().is_none() {
        return vec![most];
    }
    let users = USERS.iter().filter(|(driver, _)| !drivers.contains(driver)).flat_map(|it| it.1);
    most.args(users.chain(&ASSEMBLERS).map(|package| format!("--exclude={package}")));
    // It would bring every driver back.
    most.arg("--exclude=yuree-python");
    // Tests that other packages have of a driver carry its name.
    most.arg("--").args(drivers.left_out().map(|driver| format!("--skip={driver}")));
    let mut assemblers = test();
    assemblers.args(ASSEMBLERS.map(|package| format!("--package={package}")));
    assemblers.args(drivers.cargo_flags());
    vec![most, assemblers]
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
        .args(["--manifest-path=examples/bare/Cargo.toml", "--target-dir"])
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
