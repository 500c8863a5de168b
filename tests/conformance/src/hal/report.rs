//! How each check ended.

use std::fmt;

/// The verdict of each check, which it prints one to a line.
#[derive(Default)]
pub struct Report(Vec<(String, Verdict)>);

/// How one check ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The device did what it must.
    Passed,
    /// The check needs more of the [`Kernels`](super::Kernels) than was given.
    Skipped,
    /// With what went wrong.
    Failed(String),
}

impl Report {
    /// The name and the verdict of each check.
    pub fn verdicts(&self) -> &[(String, Verdict)] {
        &self.0
    }

    /// The names of the checks that failed.
    pub fn failures(&self) -> impl Iterator<Item = &str> {
        let failed = self.0.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Failed(_)));
        failed.map(|(name, _)| name.as_str())
    }

    /// How many checks were skipped.
    pub fn skipped(&self) -> usize {
        self.0.iter().filter(|(_, verdict)| *verdict == Verdict::Skipped).count()
    }

    pub(super) fn add(&mut self, group: &str, name: &str, verdict: Verdict) {
        self.0.push((format!("{group}: {name}"), verdict));
    }
}

impl From<Result<(), String>> for Verdict {
    fn from(outcome: Result<(), String>) -> Self {
        outcome.map_or_else(Self::Failed, |()| Self::Passed)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, verdict) in &self.0 {
            match verdict {
                Verdict::Passed => writeln!(f, "passed   {name}"),
                Verdict::Skipped => writeln!(f, "skipped  {name}"),
                Verdict::Failed(why) => writeln!(f, "FAILED   {name}: {why}"),
            }?;
        }
        let (failed, skipped) = (self.failures().count(), self.skipped());
        write!(f, "{} passed, {failed} failed, {skipped} skipped", self.0.len() - failed - skipped)
    }
}
