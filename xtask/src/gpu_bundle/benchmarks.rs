//! The bundle's benchmarks. Each is a folder with `DRIVER.vmfb`, a `DRIVER-timer.vmfb` that
//! calls it, and either a flag file for its answer or a `DRIVER.irpa` of zeros for its weights.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use yuree_compile::{Backend, Job, Source, Targets};

use super::place;
use super::timer::Timer;
use crate::iree::Tools;
use crate::models::{self, EXPECTED, INPUT};
use crate::process::Run;
use crate::workspace::Workspace;

const MODELS: [&str; 5] = ["ad_int8", "kws_int8", "resnet8_f32", "resnet8_int8", "vww_int8"];
const ANSWER: &str = "answer.flags";
const MATMUL: &str = include_str!("matmul.mlir.in");
/// How many of the product's last elements the program returns.
const SAMPLES: u32 = 8;

pub struct Writer<'a> {
    pub workspace: &'a Workspace,
    pub tools: &'a Tools,
    pub targets: &'a [Backend],
}

impl Writer<'_> {
    pub fn matmul(&self, size: u32, parent: &Path) -> Result<()> {
        let text = MATMUL.replace("SIZE", &size.to_string());
        let text = text.replace("ROW", &(size - 1).to_string());
        let text = text.replace("COLUMN", &(size - SAMPLES).to_string());
        let source = self.workspace.cached(&text, "matmul.mlir", |it| Ok(fs::write(it, &text)?))?;

        let element =
            |column| (0..size).map(|k| operand(size - 1, k, 7) * operand(k, column, 5)).sum();
        let samples = (size - SAMPLES..size).map(element).map(|sum: i32| sum.to_string());
        let folder = parent.join(format!("matmul_{size}"));
        let timer = Timer::without_inputs(&[1, SAMPLES.into()], "f32");
        self.write(&folder, &source, &timer)?;
        let answer =
            format!("--expected_output=1x{SAMPLES}xf32={}\n", Vec::from_iter(samples).join(" "));
        Ok(fs::write(folder.join(ANSWER), answer)?)
    }

    pub fn models(&self, models: &[PathBuf], parent: &Path) -> Result<()> {
        for name in MODELS {
            let Some(model) = models.iter().find(|folder| folder.ends_with(name)) else {
                eprintln!("SKIPPED: the benchmark of {name}, which is not among the --models");
                continue;
            };
            let (folder, source) = (parent.join(name), model.join(models::SOURCE));
            self.write(&folder, &source, &Timer::of(&Source::open(&source)?)?)?;
            for file in [INPUT, EXPECTED] {
                place(&model.join(file), &folder.join(file))?;
            }
            let answer = format!("--input=@{INPUT}\n--expected_output=@{EXPECTED}\n");
            fs::write(folder.join(ANSWER), answer)?;
        }
        Ok(())
    }

    /// A model whose weights are too large to pack. Zeros take their place, so it is only timed.
    pub fn without_weights(&self, model: &Path, folder: &Path) -> Result<()> {
        let source = Source::open(model)?;
        for &backend in self.targets {
            let job = Job { external_weights: true, ..Job::new(&source, Targets::of(backend))? };
            let compiled = self.tools.compiler.compile(&job)?;
            let path = |extension| folder.join(backend.name()).with_extension(extension);
            self.write_timer(folder, backend, &Timer::of(&source)?)?;
            fs::write(path("vmfb"), compiled.module)?;

            let scratch = tempfile::tempdir()?;
            let weights = scratch.path().join("weights.irpa");
            fs::write(&weights, compiled.weights.context("there are no weights")?)?;
            let mut convert = self.tools.command("iree-convert-parameters");
            convert.args(["--quiet", "--strip"]);
            convert.arg(format!("--parameters={}", weights.display()));
            convert.arg(format!("--output={}", path("irpa").display())).run()?;
        }
        Ok(())
    }

    fn write(&self, folder: &Path, source: &Path, timer: &Timer) -> Result<()> {
        for &backend in self.targets {
            let module = self.tools.module(source, backend)?;
            place(&module, &folder.join(backend.name()).with_extension("vmfb"))?;
            self.write_timer(folder, backend, timer)?;
        }
        Ok(())
    }

    fn write_timer(&self, folder: &Path, backend: Backend, timer: &Timer) -> Result<()> {
        let text = timer.mlir();
        let source = self.workspace.cached(&text, "timer.mlir", |it| Ok(fs::write(it, &text)?))?;
        let module = self.tools.module(&source, backend)?;
        place(&module, &folder.join(format!("{}-timer.vmfb", backend.name())))
    }
}

/// An element of an operand, as `matmul.mlir.in` defines it.
fn operand(row: u32, column: u32, period: u32) -> i32 {
    ((row * column + row + column) % period) as i32 - 2
}
