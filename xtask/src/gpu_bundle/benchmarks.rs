//! The bundle's benchmarks. Each is a folder with `DRIVER.vmfb`, and flag files for its call and
//! for its answer.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use yuree_compile::Backend;

use super::place;
use crate::iree::Tools;
use crate::models::{self, EXPECTED, INPUT};
use crate::workspace::Workspace;

const MODEL: &str = "resnet8_f32";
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
        let answer =
            format!("--expected_output=1x{SAMPLES}xf32={}\n", Vec::from_iter(samples).join(" "));
        self.write(&parent.join(format!("matmul_{size}")), &source, "", &answer)
    }

    pub fn model(&self, models: &[PathBuf], parent: &Path) -> Result<()> {
        let Some(model) = models.iter().find(|folder| folder.ends_with(MODEL)) else {
            eprintln!("SKIPPED: the benchmark of {MODEL}, which is not among the --models");
            return Ok(());
        };
        let (folder, source) = (parent.join(MODEL), model.join(models::SOURCE));
        for file in [INPUT, EXPECTED] {
            place(&model.join(file), &folder.join(file))?;
        }
        let answer = format!("--expected_output=@{EXPECTED}\n");
        self.write(&folder, &source, &format!("--input=@{INPUT}\n"), &answer)
    }

    fn write(&self, folder: &Path, source: &Path, inputs: &str, answer: &str) -> Result<()> {
        for &backend in self.targets {
            let module = self.tools.module(source, backend)?;
            place(&module, &folder.join(backend.name()).with_extension("vmfb"))?;
        }
        fs::write(folder.join("call.flags"), format!("--function=main\n{inputs}"))?;
        Ok(fs::write(folder.join("answer.flags"), answer)?)
    }
}

/// An element of an operand, as `matmul.mlir.in` defines it.
fn operand(row: u32, column: u32, period: u32) -> i32 {
    ((row * column + row + column) % period) as i32 - 2
}
