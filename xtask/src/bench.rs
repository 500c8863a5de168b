//! `cargo xtask bench`

mod answers;
mod peers;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result};
use fs_err as fs;

use self::peers::Peers;
use self::table::Row;
use crate::build;
use crate::drivers::Drivers;
use crate::iree::{Tools, VMVX_FLAGS};
use crate::models::{self, ModelsOption};
use crate::workspace::Workspace;

/// The two runtimes take turns, so that a change in the machine's load reaches both.
const ROUNDS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    models: ModelsOption,
}

/// One call to time, and its right answer.
struct Case {
    name: String,
    module: PathBuf,
    function: &'static str,
    input: PathBuf,
    /// The answer for the function's last result.
    expected: PathBuf,
    result_count: usize,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let sources = options.models.find(workspace)?;
    let tools = Tools::install(workspace)?;
    let scratch = workspace.target("models/bench");
    let cases = if sources.is_empty() {
        eprintln!("Timing the digits example, because {}", models::NOT_FOUND);
        vec![Case::digits(workspace)]
    } else {
        let folders = models::compile(
            workspace,
            &tools,
            &sources,
            &[(models::MODULE, VMVX_FLAGS)],
            &scratch,
        )?;
        folders.into_iter().map(Case::model).collect()
    };
    let yuree = build::compile_cli(workspace, &Drivers::all(), None)?;
    let peers = Peers { yuree, tools };

    fs::create_dir_all(&scratch)?;
    for case in &cases {
        eprintln!("Checking {}", case.name);
        for (peer, command) in peers.run_commands(case) {
            answers::check(command, case, &scratch.join("answer.npy"))
                .with_context(|| format!("{peer} gives no right answer for {}", case.name))?;
        }
    }
    let rows: Result<Vec<Row>> = cases.iter().map(|case| measure(&peers, case)).collect();
    print!("{}", table::render(&rows?));
    Ok(())
}

fn measure(peers: &Peers, case: &Case) -> Result<Row> {
    eprintln!("Timing {}", case.name);
    let mut reports = Vec::new();
    let mut upstream_times = Vec::new();
    for _ in 0..ROUNDS {
        reports.push(peers.time_yuree(case)?);
        upstream_times.extend(peers.time_upstream(case)?);
    }
    Ok(Row {
        name: case.name.clone(),
        upstream_ns: median(upstream_times),
        yuree_ns: median(reports.iter().map(|report| report.median_ns).collect()),
        load_ns: median(reports.iter().map(|report| report.load_ns).collect()),
        peak_arena_bytes: reports[0].peak_arena_bytes,
    })
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Case {
    fn model(folder: PathBuf) -> Self {
        Self {
            name: folder.file_name().unwrap_or_default().display().to_string(),
            module: folder.join(models::MODULE),
            function: "main",
            input: folder.join(models::INPUT),
            expected: folder.join(models::EXPECTED),
            result_count: 1,
        }
    }

    fn digits(workspace: &Workspace) -> Self {
        let folder = workspace.root().join("examples/digits");
        Self {
            name: "digits".to_owned(),
            module: folder.join("digits.vmfb"),
            function: "predict",
            input: folder.join("sample.npy"),
            expected: folder.join("expected.npy"),
            result_count: 2,
        }
    }
}
