//! What is timed: real models, and workloads of our own that are unlike them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use yuree_compile::Backend;

use super::contestants::Kit;
use super::onnx;
use crate::iree::REQUIREMENTS;
use crate::models;
use crate::process::Run;

const MLPERF_TINY: [&str; 4] = ["ad_", "kws_", "resnet8_", "vww_"];
const MINILM: &str = "minilm";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    MlperfTiny,
    SmallModels,
    Workloads,
}

/// One call to time, and its right answer.
pub struct Case {
    pub name: String,
    pub group: Group,
    pub source: PathBuf,
    pub function: &'static str,
    /// As `--input` takes them.
    pub inputs: Vec<String>,
    pub expected: PathBuf,
}

pub fn all(
    kit: &Kit<'_>,
    models: &[PathBuf],
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<Case>> {
    let name = |path: &Path| path.file_stem().unwrap_or_default().display().to_string();
    let mut cases = Vec::new();
    if models.is_empty() {
        eprintln!("Leaving the real models out, because {}", models::NOT_FOUND);
    }
    for folder in models.iter().filter(|folder| is_wanted(&name(folder))) {
        cases.push(model(name(folder), folder));
    }
    for entry in fs::read_dir(kit.workspace.root().join("xtask/bench/workloads"))? {
        let source = entry?.path();
        if is_wanted(&name(&source)) {
            cases.push(workload(kit, name(&source), source)?);
        }
    }
    if is_wanted(MINILM) {
        cases.push(minilm(kit)?);
    }
    cases.sort_by_key(|case| (case.group, case.name.clone()));
    Ok(cases)
}

fn model(name: String, folder: &Path) -> Case {
    let is_mlperf = MLPERF_TINY.iter().any(|prefix| name.starts_with(prefix));
    Case {
        name,
        group: if is_mlperf { Group::MlperfTiny } else { Group::SmallModels },
        source: folder.join(models::SOURCE),
        function: "main",
        inputs: vec![npy(&folder.join(models::INPUT))],
        expected: folder.join(models::EXPECTED),
    }
}

/// Its first line gives the shapes of its inputs. Upstream's native kernels give the answer.
fn workload(kit: &Kit<'_>, name: String, source: PathBuf) -> Result<Case> {
    let text = fs::read_to_string(&source)?;
    let shapes = text.lines().next().and_then(|line| line.strip_prefix("// inputs:"));
    let shapes = shapes.with_context(|| format!("{name} does not start with `// inputs:`"))?;
    let inputs = shapes.split_whitespace().zip(0..).map(|(shape, seed)| {
        let file =
            kit.workspace.cached((shape, seed), "input.bin", |it| write_noise(it, shape, seed));
        file.map(|file| format!("{shape}xf32=@{}", file.display()))
    });
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let native = kit.tools.plain_module(&source, Some(Backend::Cpu), &[])?;
    let mut case = Case {
        name,
        group: Group::Workloads,
        source,
        function: "main",
        inputs,
        expected: PathBuf::new(),
    };
    case.expected = kit.workspace.cached((&text, REQUIREMENTS), models::EXPECTED, |file| {
        let mut upstream = kit.tools.command("iree-run-module");
        upstream.arg("--device=local-sync").args(case.flags(&native));
        upstream.arg(format!("--output=@{}", file.display())).read().map(drop)
    })?;
    Ok(case)
}

fn write_noise(file: &Path, shape: &str, seed: u64) -> Result<()> {
    let count: usize = shape.split('x').map(str::parse::<usize>).product::<Result<_, _>>()?;
    let mut noise = fastrand::Rng::with_seed(seed);
    Ok(fs::write(file, Vec::from_iter((0..count).flat_map(|_| (noise.f32() - 0.5).to_le_bytes())))?)
}

fn npy(file: &Path) -> String {
    format!("@{}", file.display())
}

pub fn minilm(kit: &Kit<'_>) -> Result<Case> {
    let folder = onnx::model(kit, "minilm_32")?;
    Ok(Case {
        name: MINILM.to_owned(),
        group: Group::Workloads,
        source: folder.join("model.onnx"),
        function: "torch_jit",
        inputs: (0..3).map(|index| npy(&folder.join(format!("input{index}.npy")))).collect(),
        expected: folder.join(models::EXPECTED),
    })
}

impl Case {
    /// The flags that make the call, on either runtime.
    pub fn flags(&self, module: &Path) -> Vec<String> {
        let inputs = self.inputs.iter().map(|input| format!("--input={input}"));
        let call =
            [format!("--module={}", module.display()), format!("--function={}", self.function)];
        call.into_iter().chain(inputs).collect()
    }
}
