//! `cargo xtask bench`

mod answers;
mod cases;
mod chart;
mod contestants;
mod interfaces;
mod onnx;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result};
use fs_err as fs;

use self::cases::Case;
use self::contestants::{CONTESTANTS, Contestant, Entry, Kit};
use self::table::Row;
use crate::build;
use crate::iree::Tools;
use crate::models::ModelsOption;
use crate::workspace::Workspace;

const REQUIREMENTS: &str = include_str!("../bench/requirements.txt");
/// The runtimes take turns, and each keeps its best round: a busy neighbour only ever adds time.
const ROUNDS: usize = 5;
/// A call that takes longer than this is timed once.
const SLOW_NS: f64 = 2e9;

#[derive(clap::Args)]
pub struct Options {
    /// Only the cases whose names contain one of these [default: all]
    names: Vec<String>,
    /// Compiles the modules, and stops before timing them
    #[arg(long)]
    prepare: bool,
    /// Only times the interfaces: Rust, C, Python and JavaScript
    #[arg(long, conflicts_with = "prepare")]
    interfaces: bool,
    /// Times ONNX models beside onnxruntime instead
    #[arg(long, conflicts_with = "interfaces")]
    onnx: bool,
    /// Times ONNX models under Node beside onnxruntime-web instead
    #[arg(long, conflicts_with_all = ["onnx", "interfaces"])]
    wasm: bool,
    #[command(flatten)]
    models: ModelsOption,
}

/// The model's file, for 32 tokens.
pub fn minilm(workspace: &Workspace) -> Result<PathBuf> {
    Ok(cases::minilm(&install(workspace)?)?.source)
}

fn install(workspace: &Workspace) -> Result<Kit<'_>> {
    let tools = Tools::install(workspace)?;
    let python = Tools::install_others(workspace, "bench-venv", REQUIREMENTS)?;
    Ok(Kit { workspace, tools, python })
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let models = options.models.find(workspace)?;
    let kit = install(workspace)?;
    let is_wanted =
        |name: &str| options.names.is_empty() || options.names.iter().any(|it| name.contains(it));
    if options.onnx || options.wasm {
        let host = if options.wasm { onnx::Host::Node } else { onnx::Host::Native };
        return onnx::run(&kit, host, &is_wanted, options.prepare);
    }
    let is_wanted =
        |name: &str| is_wanted(name) && (!options.interfaces || interfaces::CASES.contains(&name));
    let cases = cases::all(&kit, &models, &is_wanted)?;
    let through_interfaces =
        Vec::from_iter(cases.iter().filter(|it| interfaces::CASES.contains(&it.name.as_str())));
    if options.interfaces {
        return interfaces::run(&kit, &through_interfaces, 2 * ROUNDS);
    }
    let entries = cases.iter().map(|case| kit.enter(case)).collect::<Result<Vec<_>>>()?;
    if options.prepare {
        return Ok(());
    }

    let drivers = "vmla,cpu".parse().map_err(anyhow::Error::msg)?;
    let yuree = build::compile_cli(workspace, &drivers, None)?;
    let mut rows = Vec::new();
    for (case, entries) in cases.iter().zip(entries) {
        eprintln!("Timing {}", case.name);
        let times = measure(case, entries.iter().map(|it| it.with(&kit, &yuree, case)).collect());
        let details = contestants::details(&yuree, case, &entries)?;
        rows.push(Row { name: case.name.clone(), group: case.group, times: times?, details });
    }
    print!("{}", table::render(&rows));
    let chart = workspace.target("bench.svg");
    fs::write(&chart, chart::render(&rows))?;
    eprintln!("The chart is in {}", chart.display());
    if options.names.is_empty() {
        interfaces::run(&kit, &through_interfaces, 2 * ROUNDS)?;
    }
    Ok(())
}

/// Each contestant's time for one call, from its fastest entry that gives the right answer.
fn measure(case: &Case, runners: Vec<contestants::Runner<'_>>) -> Result<table::Times> {
    let mut samples = Vec::new();
    for runner in runners {
        let Entry { contestant, .. } = *runner.entry;
        match runner.check() {
            Ok(()) => samples.push((runner, Vec::new())),
            Err(error) if contestant == Contestant::TunedVmvx => eprintln!("  left out: {error}"),
            Err(error) => {
                let name = contestant.title();
                return Err(error).context(format!("{name} is wrong on {}", case.name));
            }
        }
    }
    for _ in 0..ROUNDS {
        for (runner, times) in &mut samples {
            if times.iter().all(|&time| time < SLOW_NS) {
                times.push(runner.time()?);
            }
        }
    }
    Ok(CONTESTANTS.map(|contestant| {
        let own = samples.iter().filter(|(runner, _)| runner.entry.contestant == contestant);
        own.flat_map(|(_, times)| times).copied().min_by(f64::total_cmp)
    }))
}
