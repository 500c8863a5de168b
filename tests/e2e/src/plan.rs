//! A prepared program: a folder with `plan.json`, and `TARGET.vmfb` or `TARGET.error` for each target.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::backend::Backend;
use crate::protocol::Value;

#[derive(Deserialize)]
pub struct Program {
    pub name: String,
    pub suite: Suite,
    /// Whether each case needs the module loaded afresh.
    pub has_state: bool,
    pub cases: Vec<Case>,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Suite {
    #[default]
    Programs,
    Checks,
    Onnx,
    Sweep,
}

/// Calls that share the module's state.
#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    pub calls: Vec<Call>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Call {
    pub function: String,
    pub inputs: Vec<Value>,
    pub results: Vec<Value>,
    pub absolute: f64,
    pub relative: f64,
    /// Whether the right outcome is an error.
    pub fails: bool,
}

impl Program {
    pub fn find_all(folder: &Path) -> Result<Vec<Self>> {
        let mut programs = Vec::new();
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.ends_with("plan.json") {
                let program: Self = serde_json::from_slice(&fs::read(&path)?)
                    .with_context(|| format!("cannot read {}", path.display()))?;
                programs.push(Self { folder: path.with_file_name(""), ..program });
            }
        }
        ensure!(!programs.is_empty(), "{} holds no PROGRAM/plan.json", folder.display());
        Ok(programs)
    }

    pub fn module(&self, backend: Backend) -> PathBuf {
        self.folder.join(backend.target()).with_extension("vmfb")
    }

    /// Whether it may use what the compiler lacks. Of the TensorFlow Lite operators that the sweep
    /// has, only a GPU's compiler may refuse any.
    pub fn may_be_refused(&self, backend: Backend) -> bool {
        let is_for_gpu = matches!(backend.target(), "vulkan" | "cuda");
        matches!(self.suite, Suite::Onnx | Suite::Sweep)
            && (is_for_gpu || !self.folder.join("model.tflite").exists())
    }

    /// What the compiler said, if it refused the program.
    pub fn compile_error(&self, backend: Backend) -> Option<String> {
        fs::read_to_string(self.module(backend).with_extension("error")).ok()
    }

    pub fn full_name(&self, case: &Case) -> String {
        format!("{}/{}", self.name, case.name)
    }
}

/// Keeps the program or the case called `name`.
pub fn keep_only(programs: &mut Vec<Program>, name: &str) -> Result<()> {
    let mut others = Vec::new();
    for program in programs.iter_mut().filter(|program| program.name != name) {
        others.extend(program.cases.iter().map(|case| program.full_name(case)));
        let wanted = name.strip_prefix(&format!("{}/", program.name));
        program.cases.retain(|case| wanted == Some(&case.name));
    }
    programs.retain(|program| !program.cases.is_empty());
    others.truncate(40);
    ensure!(!programs.is_empty(), "there is no `{name}`; the cases include {}", others.join(", "));
    Ok(())
}
