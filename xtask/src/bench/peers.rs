//! The command lines and reports of the two runtimes.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::Case;
use crate::iree::Tools;
use crate::process::Run;

pub struct Peers {
    pub yuree: PathBuf,
    pub tools: Tools,
}

#[derive(Deserialize)]
pub struct YureeReport {
    pub median_ns: f64,
    pub load_ns: f64,
    pub peak_arena_bytes: u64,
}

#[derive(Deserialize)]
struct UpstreamReport {
    benchmarks: Vec<UpstreamRun>,
}

#[derive(Deserialize)]
struct UpstreamRun {
    run_type: String,
    real_time: f64,
    time_unit: String,
}

impl Peers {
    /// For each runtime, its name and the command that makes the call once.
    pub fn run_commands(&self, case: &Case) -> [(&str, Command); 2] {
        [
            ("Yuree", self.yuree("run", case)),
            ("upstream IREE", self.upstream("iree-run-module", case)),
        ]
    }

    pub fn time_yuree(&self, case: &Case) -> Result<YureeReport> {
        let report = self.yuree("bench", case).arg("--json").read()?;
        serde_json::from_str(&report).context("cannot read the report of `yuree bench`")
    }

    /// Nanoseconds for a call, from each of several short runs.
    pub fn time_upstream(&self, case: &Case) -> Result<Vec<f64>> {
        let report = self
            .upstream("iree-benchmark-module", case)
            .args(["--benchmark_format=json", "--benchmark_repetitions=5"])
            .arg("--benchmark_min_time=0.1s")
            .read()?;
        upstream_times(&report).context("cannot read the report of iree-benchmark-module")
    }

    fn yuree(&self, subcommand: &str, case: &Case) -> Command {
        let mut command = Command::new(&self.yuree);
        command.args([subcommand, "--device=vmla", "--threads=1"]);
        command.args(call_flags(case));
        command
    }

    fn upstream(&self, tool: &str, case: &Case) -> Command {
        let mut command = self.tools.command(tool);
        command.arg("--device=local-sync").args(call_flags(case));
        command
    }
}

fn call_flags(case: &Case) -> [String; 3] {
    [
        format!("--module={}", case.module.display()),
        format!("--function={}", case.function),
        format!("--input=@{}", case.input.display()),
    ]
}

fn upstream_times(report: &str) -> Result<Vec<f64>> {
    let report: UpstreamReport = serde_json::from_str(report)?;
    let mut times = Vec::new();
    for run in report.benchmarks.iter().filter(|run| run.run_type == "iteration") {
        ensure!(run.time_unit == "ms", "its times are in {}, not ms", run.time_unit);
        times.push(run.real_time * 1e6);
    }
    ensure!(!times.is_empty(), "it holds no runs");
    Ok(times)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn upstream_summaries_are_not_counted_as_runs() {
        let report = r#"{"benchmarks": [
            {"run_type": "iteration", "real_time": 2.5, "time_unit": "ms"},
            {"run_type": "aggregate", "real_time": 0.1, "time_unit": "ms"}]}"#;
        assert_eq!(upstream_times(report).unwrap(), [2_500_000.0]);
    }
}
