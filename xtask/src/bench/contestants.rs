//! The runtimes that are compared: their modules, command lines and reports.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use yuree_compile::{Backend, Error};

use super::answers;
use super::cases::Case;
use crate::iree::Tools;
use crate::models;
use crate::process::Run;
use crate::workspace::Workspace;

/// Either of these, with microkernels, may give upstream's fastest vmvx module.
const DATA_TILING: [&str; 2] = ["--iree-opt-data-tiling", "--iree-global-opt-data-tiling"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contestant {
    Vmla,
    /// On a module from a plain `iree-compile`.
    PlainVmla,
    VmlaOnTwoThreads,
    Cpu,
    Vmvx,
    TunedVmvx,
    LlvmCpu,
    Litert,
}

use Contestant::*;
pub const CONTESTANTS: [Contestant; 8] =
    [Vmla, PlainVmla, VmlaOnTwoThreads, Cpu, Vmvx, TunedVmvx, LlvmCpu, Litert];

impl Contestant {
    pub fn title(self) -> &'static str {
        match self {
            Vmla => "vmla",
            PlainVmla => "vmla, plain",
            VmlaOnTwoThreads => "vmla, 2 threads",
            Cpu => "cpu",
            Vmvx => "IREE vmvx",
            TunedVmvx => "IREE vmvx, tuned",
            LlvmCpu => "IREE llvm-cpu",
            Litert => "LiteRT",
        }
    }
}

/// The tools that make and run the entries.
pub struct Kit<'w> {
    pub workspace: &'w Workspace,
    pub tools: Tools,
    /// LiteRT, onnxruntime, and what makes the ONNX models.
    pub python: Tools,
}

/// A contestant with a file that it runs.
pub struct Entry {
    pub contestant: Contestant,
    file: PathBuf,
}

impl Kit<'_> {
    pub fn enter(&self, case: &Case) -> Result<Vec<Entry>> {
        // Each runtime gets the module that its own users would make.
        let plain =
            |backend, flags: &[&str]| self.tools.plain_module(&case.source, Some(backend), flags);
        let portable = self.tools.module(&case.source, Backend::Vmla)?;
        let mut files = vec![
            (Cpu, self.tools.module(&case.source, Backend::Cpu)?),
            (LlvmCpu, plain(Backend::Cpu, &[])?),
            (Vmla, portable.clone()),
            (VmlaOnTwoThreads, portable),
            (PlainVmla, plain(Backend::Vmla, &[])?),
            (Vmvx, plain(Backend::Vmla, &[])?),
        ];
        for tiling in DATA_TILING {
            match plain(Backend::Vmla, &["--iree-vmvx-enable-microkernels", tiling]) {
                Err(error) if matches!(error.downcast_ref(), Some(Error::Refused(_))) => {
                    eprintln!("  the compiler fails with {tiling}");
                }
                tuned => files.push((TunedVmvx, tuned?)),
            }
        }
        if case.source.ends_with(models::SOURCE) {
            files.push((Litert, case.source.clone()));
        }
        Ok(files.into_iter().map(|(contestant, file)| Entry { contestant, file }).collect())
    }
}

impl Entry {
    pub fn with<'r>(&'r self, kit: &'r Kit<'r>, yuree: &'r Path, case: &'r Case) -> Runner<'r> {
        Runner { entry: self, kit, yuree, case }
    }
}

pub struct Runner<'r> {
    pub entry: &'r Entry,
    kit: &'r Kit<'r>,
    yuree: &'r Path,
    case: &'r Case,
}

/// What `yuree bench --json` prints.
#[derive(Deserialize)]
pub struct Details {
    mean_ns: f64,
    pub load_ns: f64,
    pub first_call_ns: f64,
    pub peak_arena_bytes: u64,
    #[serde(default)]
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
struct Kernel {
    share: f64,
    reason: Option<String>,
}

impl Details {
    /// The part of the time in kernels that the profile gives a reason for.
    pub fn slow_share(&self) -> f64 {
        self.kernels.iter().filter(|it| it.reason.is_some()).fold(0.0, |sum, it| sum + it.share)
    }
}

pub fn details(yuree: &Path, case: &Case, entries: &[Entry]) -> Result<Details> {
    let entry = entries.iter().find(|it| it.contestant == Vmla).context("vmla has no module")?;
    let mut command = Command::new(yuree);
    command
        .args(["bench", "--device=vmla", "--threads=1", "--profile"])
        .args(case.flags(&entry.file));
    report(&mut command)
}

fn report(bench: &mut Command) -> Result<Details> {
    let report = bench.args(["--json", "--duration=0.3"]).read()?;
    serde_json::from_str(&report).context("cannot read the report of `yuree bench`")
}

impl Runner<'_> {
    /// LiteRT goes unchecked: its fast int8 kernels round in their own way.
    pub fn check(&self) -> Result<()> {
        let command = match self.entry.contestant {
            Litert => return Ok(()),
            Vmla | PlainVmla | VmlaOnTwoThreads | Cpu => self.yuree("run"),
            Vmvx | TunedVmvx | LlvmCpu => self.upstream("iree-run-module"),
        };
        answers::check(command, &self.case.expected)
    }

    /// Nanoseconds for one call.
    pub fn time(&self) -> Result<f64> {
        match self.entry.contestant {
            Vmla | PlainVmla | VmlaOnTwoThreads | Cpu => {
                Ok(report(&mut self.yuree("bench"))?.mean_ns)
            }
            Vmvx | TunedVmvx | LlvmCpu => {
                let mut command = self.upstream("iree-benchmark-module");
                command.args(["--benchmark_format=json", "--benchmark_min_time=0.2s"]);
                upstream_time(&command.read()?)
                    .context("cannot read iree-benchmark-module's report")
            }
            Litert => {
                let mut python = self.kit.python.command("python");
                python.arg(self.kit.workspace.root().join("xtask/bench/time_litert.py"));
                python.arg(&self.entry.file).arg(self.entry.file.with_file_name(models::INPUT));
                Ok(python.read()?.trim().parse()?)
            }
        }
    }

    fn yuree(&self, subcommand: &str) -> Command {
        let mut command = Command::new(self.yuree);
        command.arg(subcommand).args(match self.entry.contestant {
            Cpu => ["--device=cpu", "--threads=1"],
            VmlaOnTwoThreads => ["--device=vmla", "--threads=2"],
            _ => ["--device=vmla", "--threads=1"],
        });
        command.args(self.case.flags(&self.entry.file));
        command
    }

    fn upstream(&self, tool: &str) -> Command {
        let mut command = self.kit.tools.command(tool);
        command.arg("--device=local-sync").args(self.case.flags(&self.entry.file));
        command
    }
}

fn upstream_time(report: &str) -> Result<f64> {
    #[derive(Deserialize)]
    struct Report {
        benchmarks: [Timing; 1],
    }
    #[derive(Deserialize)]
    struct Timing {
        real_time: f64,
        time_unit: String,
    }

    let Report { benchmarks: [timing] } = serde_json::from_str(report)?;
    ensure!(timing.time_unit == "ms", "its times are in {}, not ms", timing.time_unit);
    Ok(timing.real_time * 1e6)
}
