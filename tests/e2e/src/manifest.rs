//! The known failures.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde::Deserialize;

use crate::backend::Backend;
use crate::plan::{Case, Program, Suite};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(default, rename = "failure")]
    failures: Vec<Failure>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Failure {
    #[serde(default)]
    suite: Suite,
    /// Each is `PROGRAM` or `PROGRAM/CASE`, without the folders that a suite's program is in.
    cases: Vec<String>,
    backends: Vec<Backend>,
    reason: String,
}

impl Manifest {
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let text = path.map(fs::read_to_string).transpose()?;
        toml::from_str(text.as_deref().unwrap_or(include_str!("../known-failures.toml")))
            .context("cannot read the manifest of known failures")
    }

    /// Why the case is known to fail on `backend`, if it is.
    pub fn reason(&self, program: &Program, case: &Case, backend: Backend) -> Option<&str> {
        let mut failures = self.failures.iter().filter(|it| it.suite == program.suite);
        let failure = failures.find(|failure| {
            failure.backends.contains(&backend)
                && failure.cases.iter().any(|name| names(name, program, case))
        });
        failure.map(|failure| &failure.reason[..])
    }

    /// Refuses entries for programs of our own that are gone. Other suites may be run in part.
    pub fn check_names(&self, programs: &[Program]) -> Result<()> {
        if programs.iter().any(|program| program.suite != Suite::Programs) {
            return Ok(());
        }
        let ours = self.failures.iter().filter(|failure| failure.suite == Suite::Programs);
        for name in ours.flat_map(|failure| &failure.cases) {
            ensure!(
                programs.iter().any(|it| it.cases.iter().any(|case| names(name, it, case))),
                "the manifest of known failures names `{name}`, which is no program or case"
            );
        }
        Ok(())
    }
}

fn names(name: &str, program: &Program, case: &Case) -> bool {
    let (wanted, wanted_case) = name.split_once('/').unwrap_or((name, &case.name));
    program.name.rsplit('/').next() == Some(wanted) && case.name == wanted_case
}
