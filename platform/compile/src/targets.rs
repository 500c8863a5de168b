//! The compiler's flags for each driver and target.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::{Error, processors};

/// The compiler's backend for one of Yuree's drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// Portable kernels: IREE's `vmvx`.
    Vmla,
    /// Machine code: IREE's `llvm-cpu`.
    Cpu,
    /// PTX.
    Cuda,
    /// SPIR-V.
    Vulkan,
}

impl Backend {
    /// Every backend.
    pub const ALL: [Self; 4] = [Self::Vmla, Self::Cpu, Self::Cuda, Self::Vulkan];

    /// The name of its driver.
    pub fn name(self) -> &'static str {
        ["vmla", "cpu", "cuda", "vulkan"][self as usize]
    }
}

impl FromStr for Backend {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or("choose among vmla, cpu, cuda, vulkan")
    }
}

/// Kernels for it are PTX text, which the driver of any later card compiles for itself.
const DEFAULT_CARD: &str = "sm_80";
/// For Volta and Turing, the compiler uses tensor core instructions that they lack, and crashes.
const CARD_WITHOUT_TENSOR_CORES: &str = "sm_61";

/// IREE's portable baseline, but with numbers of every width and with integer dot products. What
/// the compiler emits in place of either gives int8 models wrong answers. A kernel asks a device
/// only for the features, and the version of SPIR-V, that it uses.
const DEFAULT_VULKAN: &str = "#hal.device.target<\"vulkan\",[#hal.executable.target<\
    \"vulkan-spirv\",\"vulkan-spirv-fb\",{iree_codegen.target_info=#iree_gpu.target<\
    arch=\"\",features=\"spirv:v1.6,cap:Shader\",wgp=<\
    compute=fp64|fp32|fp16|int64|int32|int16|int8,storage=b64|b32|b16|b8,subgroup=none,\
    dot=dp4xi8toi32,subgroup_size_choices=[64],max_workgroup_sizes=[128,128,64],\
    max_thread_count_per_workgroup=128,max_workgroup_memory_bytes=16384,\
    max_workgroup_counts=[65535,65535,65535]>>}>]>:!hal.device";

/// The backends of a compilation, each with the targets that were named for it. The default
/// has none, for a job whose own flags name a device.
#[derive(Clone, Default)]
pub struct Targets {
    names: BTreeMap<Backend, Vec<String>>,
    flags: Vec<String>,
    ignored: Vec<String>,
    is_static: bool,
}

impl Targets {
    /// One backend, for this machine's processor or any GPU.
    pub fn of(backend: Backend) -> Self {
        Self::new(&[backend], &[], false).expect("every backend has a default target")
    }

    /// Sorts `targets`, which are as `--target` takes them, among `backends`. With `is_static`,
    /// the `cpu` backend's kernels go in an object file.
    pub fn new(backends: &[Backend], targets: &[String], is_static: bool) -> Result<Self, Error> {
        let mut names = BTreeMap::from_iter(backends.iter().map(|&backend| (backend, Vec::new())));
        if is_static && !names.contains_key(&Backend::Cpu) {
            return Err(Error::Options("--static_kernels needs --driver=cpu".into()));
        }
        if is_static && names.len() > 1 {
            // One object needs linked executables, which several backends cannot have.
            return Err(Error::Options(
                "--static_kernels is for the cpu driver alone: compile the others to a module of \
                 their own"
                    .into(),
            ));
        }
        let mut ignored = Vec::new();
        for target in targets {
            let (backend, name) = owner(&target.trim().to_lowercase(), backends)?;
            let only_vmla = backends.iter().all(|&backend| backend == Backend::Vmla);
            let driver = backend.name();
            match names.get_mut(&backend) {
                Some(names) if backend != Backend::Vmla => names.push(name),
                _ if only_vmla && matches!(backend, Backend::Vmla | Backend::Cpu) => {
                    ignored.push(name);
                }
                _ => {
                    return Err(Error::Options(format!(
                        "--target={target} is for the {driver} driver: add {driver} to --driver"
                    )));
                }
            }
        }

        let (mut devices, mut flags) = (Vec::new(), Vec::new());
        // A module takes the first kernels that its device runs, so the fastest go first.
        for (&backend, names) in names.iter().rev() {
            let (device, own) = backend_flags(backend, names, is_static).map_err(Error::Options)?;
            devices.push(device);
            flags.extend(own);
        }
        devices.dedup();
        flags.insert(0, format!("--iree-hal-target-device={}", devices.join(",")));
        if names.len() > 1 {
            // The linker for one backend's executables damages the others'.
            flags.push("--iree-hal-link-executables=false".into());
        }
        Ok(Self { names, flags, ignored, is_static })
    }

    /// The targets that were named for `vmla`, whose modules run on any.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    /// Whether the `cpu` backend's kernels go in an object file.
    pub fn is_static(&self) -> bool {
        self.is_static
    }

    /// Whether the `cpu` backend's kernels are static, or for a target with no operating system.
    pub(crate) fn is_for_firmware(&self) -> bool {
        self.is_static || self.flags.iter().any(|flag| flag.contains("-none-"))
    }

    /// The backends, with `vmla` first.
    pub fn backends(&self) -> impl Iterator<Item = Backend> {
        self.names.keys().copied()
    }

    /// The flags of `iree-compile` that choose these targets.
    pub fn flags(&self) -> &[String] {
        &self.flags
    }

    /// Whether `backend` is among them.
    pub fn has(&self, backend: Backend) -> bool {
        self.names.contains_key(&backend)
    }

    /// The last target that was named for `backend`.
    pub fn named(&self, backend: Backend) -> Option<&str> {
        self.names.get(&backend)?.last().map(String::as_str)
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.names.iter().map(|(&backend, names)| match &names[..] {
            [] if backend == Backend::Cpu => "cpu (this machine's)".into(),
            [] => backend.name().into(),
            names => format!("{} ({})", backend.name(), names.join(", ")),
        });
        let text = Vec::from_iter(parts).join(", ");
        formatter.write_str(if text.is_empty() { "the device that its flags name" } else { &text })
    }
}

/// The backend that a `--target` is meant for, and the target's own name.
fn owner(target: &str, backends: &[Backend]) -> Result<(Backend, String), Error> {
    let (backend, name) = match target.split_once('=') {
        Some((driver, name)) => (driver.parse().ok(), name),
        None => {
            let mut native = backends.iter().copied().filter(|&backend| backend != Backend::Vmla);
            let backend = match (native.next(), native.next()) {
                (Some(Backend::Vulkan), None) => Backend::Vulkan,
                _ if target.starts_with("sm_") => Backend::Cuda,
                (Some(sole), None) => sole,
                _ => Backend::Cpu,
            };
            (Some(backend), target)
        }
    };
    backend.filter(|_| !name.is_empty()).map(|backend| (backend, name.into())).ok_or_else(|| {
        Error::Options(format!("--target={target}: write NAME, cpu=NAME, cuda=NAME or vulkan=NAME"))
    })
}

/// IREE's name for the backend's device, and its flags.
fn backend_flags(
    backend: Backend,
    names: &[String],
    is_static: bool,
) -> Result<(&'static str, Vec<String>), String> {
    let local = |name| vec![format!("--iree-hal-local-target-device-backends={name}")];
    Ok(match (backend, names) {
        (Backend::Vmla, _) => ("local", local("vmvx")),
        (Backend::Cpu, _) => {
            ("local", [local("llvm-cpu"), processors::flags(names, is_static)?].concat())
        }
        (Backend::Cuda, [] | [_]) => {
            let card = names.first().map_or(DEFAULT_CARD, |name| known_card(name));
            ("cuda", vec![format!("--iree-cuda-target={card}")])
        }
        (Backend::Vulkan, []) => (DEFAULT_VULKAN, Vec::new()),
        (Backend::Vulkan, [name]) => ("vulkan", vec![format!("--iree-vulkan-target={name}")]),
        _ => return Err(format!("{} takes one --target", backend.name())),
    })
}

/// Replaces the cards that the compiler refuses or crashes for with an older one whose kernels they run.
fn known_card(name: &str) -> &str {
    let generation = name.strip_prefix("sm_").map(|rest| rest.trim_end_matches(['a', 'f']).parse());
    match generation {
        _ if matches!(name, "sm_86" | "sm_89" | "sm_120") => name,
        Some(Ok(80u32..)) => DEFAULT_CARD,
        Some(Ok(70..80)) => CARD_WITHOUT_TENSOR_CORES,
        _ if matches!(name, "volta" | "turing") => CARD_WITHOUT_TENSOR_CORES,
        _ if matches!(name, "hopper" | "h100" | "h200" | "blackwell" | "b200") => DEFAULT_CARD,
        _ => name,
    }
}
