//! ONNX models on `vmla` beside onnxruntime, natively or under Node.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;
use serde::Deserialize;
use yuree_compile::Backend;

use super::contestants::Kit;
use super::table::{figure, geometric_mean, header, line};
use super::{REQUIREMENTS, ROUNDS};
use crate::process::Run;
use crate::{build, wasm};

/// By their names in `onnx_models.py`, and whether each is timed under Node too.
const MODELS: [(&str, bool); 12] = [
    ("resnet18", true),
    ("resnet18_int8", false),
    ("resnet18_uint8", false),
    ("resnet50", false),
    ("mobilenet_v2", true),
    ("mobilenet_v2_int8", false),
    ("minilm_128", true),
    ("minilm_128_quantised", true),
    ("whisper_encoder", false),
    ("distilgpt2_step", false),
    ("lstm", false),
    ("gru", false),
];
const NODE_PACKAGES: [&str; 2] = ["onnxruntime-web@1.31.1", "npyjs@1.2.0"];

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Native,
    Node,
}

/// What each of the timing programs prints.
#[derive(Clone, Copy, Deserialize)]
struct Report {
    min_ns: f64,
    peak_bytes: f64,
}

/// The folder with a model, its inputs and onnxruntime's answer.
pub fn model(kit: &Kit<'_>, name: &str) -> Result<PathBuf> {
    let [models, networks] = ["onnx_models.py", "onnx_networks.py"].map(|it| script(kit, it));
    kit.workspace.cached((fs::read(&models)?, fs::read(networks)?, REQUIREMENTS), name, |folder| {
        fs::create_dir(folder)?;
        kit.python.command("python").arg(&models).arg(name).arg(folder).run()
    })
}

pub fn run(
    kit: &Kit<'_>,
    host: Host,
    is_wanted: &dyn Fn(&str) -> bool,
    only_prepares: bool,
) -> Result<()> {
    let mut cases = Vec::new();
    for (name, is_for_node) in MODELS {
        if is_wanted(name) && (is_for_node || host == Host::Native) {
            let folder = model(kit, name)?;
            let module = kit.tools.module(&folder.join("model.onnx"), Backend::Vmla)?;
            cases.push((name, folder, module));
        }
    }
    if only_prepares {
        return Ok(());
    }

    let drivers = "vmla".parse().map_err(anyhow::Error::msg)?;
    let yuree = build::compile_cli(kit.workspace, &drivers, None)?;
    let site = (host == Host::Node).then(|| node_site(kit)).transpose()?;
    let titles = ["vmla, ms", "onnxruntime, ms", "Speed-up", "vmla, MB", "onnxruntime, MB"];
    let (mut text, mut ratios) = (header("Model", titles), Vec::new());
    for (name, folder, module) in &cases {
        eprintln!("Timing {name}");
        let input = format!("--input=*{}", folder.join("inputs.npz").display());
        let mut verify = Command::new(&yuree);
        verify.arg("verify").arg(folder.join("model.onnx")).arg(module).arg(&input);
        verify.env("YUREE_IREE_BIN", kit.tools.bin()).read()?;

        let commands = match &site {
            Some(site) => [Some(module), None].map(|module| {
                let mut node = Command::new("node");
                node.arg(site.join("time_wasm.js")).arg(folder).args(module);
                node
            }),
            None => {
                let [mut ours, mut theirs] = ["with_peak_memory.py", "time_onnxruntime.py"]
                    .map(|name| python(kit, &script(kit, name)));
                ours.arg(&yuree).arg("bench").arg(module).arg(&input);
                ours.args(["--threads=1", "--json", "--duration=0.5"]);
                theirs.arg(folder);
                [ours, theirs]
            }
        };
        let [ours, theirs] = fastest(commands)?;
        let ratio = theirs.min_ns / ours.min_ns;
        let millions =
            [ours.min_ns, theirs.min_ns, 1e6 * ratio, ours.peak_bytes, theirs.peak_bytes];
        line(&mut text, name, millions.map(|it| figure(Some(it / 1e6))));
        ratios.push(Some(ratio));
    }
    let mean = geometric_mean(ratios.into_iter());
    line(&mut text, "**Geometric mean**", [None, None, mean, None, None].map(figure));
    print!("{text}");
    Ok(())
}

/// The best round of each, as they take turns.
fn fastest(mut commands: [Command; 2]) -> Result<[Report; 2]> {
    let mut best = [Report { min_ns: f64::INFINITY, peak_bytes: 0.0 }; 2];
    for _ in 0..ROUNDS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let report: Report = serde_json::from_str(&command.read()?)
                .with_context(|| format!("cannot read the report of {command:?}"))?;
            if report.min_ns < best.min_ns {
                *best = report;
            }
        }
    }
    Ok(best)
}

/// A folder with Yuree's WebAssembly package, its peer's, and the program that times either.
fn node_site(kit: &Kit<'_>) -> Result<PathBuf> {
    let site = kit.workspace.target("bench-node");
    wasm::with_library(|library| library.install(kit.workspace, "release", &site))?;
    wasm::npm_install(&site, &[&["--no-save"][..], &NODE_PACKAGES].concat())?;
    fs::copy(script(kit, "time_wasm.js"), site.join("time_wasm.js"))?;
    Ok(site)
}

fn script(kit: &Kit<'_>, name: &str) -> PathBuf {
    kit.workspace.root().join("xtask/bench").join(name)
}

fn python(kit: &Kit<'_>, script: &Path) -> Command {
    let mut python = kit.python.command("python");
    python.arg(script);
    python
}
