//! What a call costs through each language's interface, on the same module.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use yuree_compile::Backend;

use super::cases::Case;
use super::contestants::Kit;
use crate::cross::Target;
use crate::library::Library;
use crate::process::Run;
use crate::wasm;

/// The shortest call, a usual one, and a long one.
pub const CASES: [&str; 3] = ["hello_world_f32", "kws_int8", "minilm"];
const TIMERS: &str = "xtask/bench/interfaces";
const HEADER: &str = "\
| Microseconds | Rust | C | Python | JavaScript | Inside its wasm | Two Python threads, times one |
|---|--:|--:|--:|--:|--:|--:|";

/// Prints the table. Each figure is the least of several rounds.
pub fn run(kit: &Kit<'_>, cases: &[&Case], rounds: usize) -> Result<()> {
    let (root, folder) = (kit.workspace.root(), kit.workspace.target("interfaces"));
    build(kit, &folder)?;
    println!("\n{HEADER}");
    for case in cases {
        let module = kit.tools.module(&case.source, Backend::Vmla)?;
        let files = Vec::from_iter(case.inputs.iter().map(|it| it.trim_start_matches('@')));
        let timer = |name: &str| root.join(TIMERS).join(name);
        let mut timers = [
            Command::new(folder.join("time_c")),
            kit.python.command("python"),
            Command::new("node"),
            kit.python.command("python"),
        ];
        timers[1].arg(timer("time_python.py"));
        timers[2].arg(timer("time_javascript.mjs")).arg(folder.join("js"));
        timers[3].arg(timer("time_python.py")).arg("--threads");
        timers.iter_mut().for_each(|timer| _ = timer.arg(&module).args(&files));
        // The package's own command, which has the very kernels that Python calls.
        let mut rust = kit.python.command("yuree");
        rust.args(["bench", "--threads=1", "--json", "--duration=0.3"]).args(case.flags(&module));

        let mut least = [f64::INFINITY; 7];
        for _ in 0..rounds {
            let report: serde_json::Value = serde_json::from_str(&rust.read()?)?;
            let mut times = vec![report["median_ns"].as_f64().context("there is no median")?];
            for timer in &mut timers {
                for word in timer.read()?.split_whitespace() {
                    times.push(word.parse()?);
                }
            }
            least.iter_mut().zip(times).for_each(|(least, time)| *least = least.min(time));
        }
        let [calls @ .., one_thread, two_threads] = least;
        let cells = String::from_iter(calls.map(|time| format!(" {:.1} |", time / 1e3)));
        println!("| {} |{cells} {:.2} |", case.name, one_thread / two_threads);
    }
    Ok(())
}

fn build(kit: &Kit<'_>, folder: &Path) -> Result<()> {
    let workspace = kit.workspace;
    wasm::with_library(|library| library.install(workspace, "release", &folder.join("js")))?;
    let (target, drivers) = (Target::host()?, "vmla".parse().map_err(anyhow::Error::msg)?);
    let library = Library { target: &target, drivers: &drivers, without: &[] };
    library.install(workspace, "release", folder)?;
    Command::new("cc")
        .current_dir(folder)
        .arg(workspace.root().join(TIMERS).join("time_c.c"))
        .args(["-O2", "-I.", "libyuree.a", "-lm", "-ldl", "-lpthread", "-o", "time_c"])
        .run()?;
    let mut pip = kit.python.command("pip");
    pip.args([
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--no-deps",
        "--force-reinstall",
    ]);
    pip.arg(workspace.root().join("platform/python")).run()
}
