//! The HAL suite: what a [`Driver`] and its devices must do, whatever hardware is behind them.
//!
//! ```
//! use yuree_conformance::hal::{self, Kernels};
//!
//! let report = hal::run(&mut yuree_vmla::Vmla::new(), 0, Kernels::None);
//! assert!(report.failures().next().is_none(), "{report}");
//! ```
//!
//! The checks that dispatch need [`KERNELS`], which [`compile_kernels`] builds for any IREE target.

mod clean_up;
mod commands;
mod devices;
mod dispatch;
mod fences;
mod memory;
mod queue;
mod report;
mod rig;

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

pub use report::{Report, Verdict};
use rig::{Checked, Rig};
use yuree_core::hal::Driver;

/// The MLIR of the suite's two kernels.
pub const KERNELS: &str = include_str!("kernels.mlir");

/// [`KERNELS`], compiled to the first of the device's formats.
#[derive(Clone, Copy)]
pub enum Kernels<'k> {
    /// Skips every check that needs an executable.
    None,
    /// Skips the checks of what kernels compute, for a device that only pretends to run them.
    Inert(&'k [u8]),
    /// Skips nothing.
    Running(&'k [u8]),
}

/// What a check needs of the kernels.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    Loading,
    Running,
}

type Check = (&'static str, Needs, fn(&mut Rig<'_>) -> Checked);

const GROUPS: &[(&str, &[Check])] = &[
    ("devices", devices::CHECKS),
    ("memory", memory::CHECKS),
    ("commands", commands::CHECKS),
    ("dispatch", dispatch::CHECKS),
    ("queue", queue::CHECKS),
    ("fences", fences::CHECKS),
    ("clean-up", clean_up::CHECKS),
];

/// Runs every check on the device at position `index` of `driver`, one after another.
pub fn run(driver: &mut dyn Driver, index: usize, kernels: Kernels<'_>) -> Report {
    let mut report = Report::default();
    report.add("devices", "are listed and opened", devices::are_listed(driver, index).into());
    let Ok(device) = driver.open(index) else { return report };
    let mut rig = Rig::new(device, kernels);
    for (group, checks) in GROUPS {
        for (name, needs, check) in *checks {
            let verdict = match (needs, kernels) {
                (Needs::Loading, Kernels::None) => Verdict::Skipped,
                (Needs::Running, Kernels::None | Kernels::Inert(_)) => Verdict::Skipped,
                _ => check(&mut rig).into(),
            };
            report.add(group, name, verdict);
        }
    }
    report
}

/// The executable that the `iree-compile` at `compiler` makes of [`KERNELS`] for a target's `flags`.
pub fn compile_kernels(compiler: &Path, flags: &[&str]) -> io::Result<Vec<u8>> {
    let mut command = Command::new(compiler);
    command.args(["-", "--compile-mode=hal-executable"]).args(flags);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().expect("standard input is piped").write_all(KERNELS.as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!("{command:?} failed ({})", output.status)));
    }
    Ok(output.stdout)
}
