//! The backends, and the choice that `--target-backends` makes among them.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Error, Result, bail, ensure};
use clap::ValueEnum;
use serde::Deserialize;

/// A runtime and a device. NumPy is none of these: its answers are saved with each program.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    Vmla,
    VmlaReference,
    /// Each function as a `.vmla` program of its own, so only when it is named.
    VmlaProgram,
    Cpu,
    Vulkan,
    Cuda,
    IreeVmvx,
    IreeCpu,
    IreeVulkan,
    IreeCuda,
}

impl Backend {
    /// Upstream's runtime on the same modules.
    pub fn upstream(self) -> Self {
        match self {
            Self::Vmla | Self::VmlaReference | Self::VmlaProgram => Self::IreeVmvx,
            Self::Cpu => Self::IreeCpu,
            Self::Vulkan => Self::IreeVulkan,
            Self::Cuda => Self::IreeCuda,
            upstream => upstream,
        }
    }

    pub fn is_upstream(self) -> bool {
        self == self.upstream()
    }

    /// What its modules are compiled for, which is also their files' name.
    pub fn target(self) -> &'static str {
        match self.upstream() {
            Self::IreeCpu => "cpu",
            Self::IreeVulkan => "vulkan",
            Self::IreeCuda => "cuda",
            _ => "vmvx",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.to_possible_value().expect("no variant is hidden").get_name())
    }
}

/// The backends that `names` ask for, and why any of the default ones were left out.
///
/// `iree` stands for upstream on the modules of the other backends. `problem` says why a backend
/// cannot run, which is an error if it was asked for by name.
pub fn choose(
    names: &[String],
    needs_upstream: bool,
    problem: impl Fn(Backend) -> Option<Error>,
) -> Result<(Vec<Backend>, Vec<String>)> {
    let names = Vec::from_iter(names.iter().map(|name| name.trim().to_lowercase()));
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let wants_all = has("all") || names.iter().all(String::is_empty);
    let mut named = BTreeSet::new();
    for name in names.iter().filter(|name| !["", "all", "iree", "reference"].contains(&&name[..])) {
        let Ok(backend) = Backend::from_str(name, false) else {
            bail!(
                "unknown backend `{name}`; choose from reference, vmla, vmla-reference, \
                 vmla-program, cpu, vulkan, cuda and iree"
            );
        };
        named.insert(backend);
    }

    let (mut chosen, mut skipped) = (Vec::new(), Vec::new());
    let names_upstream = has("iree") || needs_upstream;
    for &backend in Backend::value_variants() {
        let is_counterpart = backend.is_upstream()
            && (chosen.iter().any(|it: &Backend| it.upstream() == backend)
                || (named.is_empty() && !wants_all && backend <= Backend::IreeCpu));
        let is_named = named.contains(&backend) || (is_counterpart && names_upstream);
        // Upstream's Vulkan driver waits by spinning, which makes it slow on a software device.
        let is_default = !backend.is_upstream() || (is_counterpart && backend <= Backend::IreeCpu);
        if is_named || (wants_all && is_default && backend != Backend::VmlaProgram) {
            match problem(backend) {
                None => chosen.push(backend),
                Some(error) if is_named => bail!("the {backend} backend cannot run: {error:#}"),
                Some(error) => skipped.push(format!("the {backend} backend: {error:#}")),
            }
        }
    }
    ensure!(!wants_all || !chosen.is_empty(), "no backend can run:\n  {}", skipped.join("\n  "));
    Ok((chosen, skipped))
}

#[cfg(test)]
mod tests {
    use super::Backend::*;
    use super::*;

    fn choose_without_gpus(list: &str) -> Result<(Vec<Backend>, Vec<String>)> {
        let problem = |it| matches!(it, Vulkan | Cuda).then(|| Error::msg("no device"));
        choose(&Vec::from_iter(list.split(',').map(String::from)), false, problem)
    }

    #[test]
    fn a_repeated_name_runs_once() {
        assert_eq!(choose_without_gpus("cpu, VMLA,reference,cpu,").unwrap().0, [Vmla, Cpu]);
    }

    #[test]
    fn iree_follows_the_other_backends() {
        assert_eq!(choose_without_gpus("iree,cpu").unwrap().0, [Cpu, IreeCpu]);
        assert_eq!(choose_without_gpus("iree").unwrap().0, [IreeVmvx, IreeCpu]);
    }

    #[test]
    fn only_the_default_may_leave_a_backend_out() {
        let (chosen, skipped) = choose_without_gpus("").unwrap();
        assert_eq!(chosen, [Vmla, VmlaReference, Cpu, IreeVmvx, IreeCpu]);
        assert_eq!(skipped, ["the vulkan backend: no device", "the cuda backend: no device"]);
        assert!(choose_without_gpus("vmla,cuda").is_err());
        assert!(choose_without_gpus("vmal").is_err());
    }
}
