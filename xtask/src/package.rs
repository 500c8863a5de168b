//! `cargo xtask package`

mod cmake;
mod crates;
mod npm;
mod python;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use fs_err as fs;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::build::product;
use crate::iree::Tools;
use crate::process::Run;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    /// The checks to make [default: all]
    checks: Vec<Check>,
    /// Make no crates, and take them and the Python package from this repository instead
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// The binary that compiles the models [default: build one]
    #[arg(long, value_name = "FILE")]
    yuree: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Check {
    /// The docs' programs, on the packaged crates
    Crates,
    /// A firmware crate whose build script compiles its model, under QEMU
    Firmware,
    /// The Python package and its tests, from a wheel
    Wheel,
    /// The Python package, from a git URL
    PipGit,
    /// The npm package, in Node and through Vite in Chromium
    Npm,
    /// The shared library, through CMake and pkg-config
    Cmake,
    /// The bare-metal library, in a C firmware under QEMU
    CFirmware,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let checks = if options.checks.is_empty() { Check::value_variants() } else { &options.checks };
    let user = User { workspace, options, models: OnceCell::new() };
    for check in checks {
        let outside = tempfile::tempdir()?;
        let outside = outside.path();
        match check {
            Check::Crates => crates::check(workspace, options.git.as_deref(), outside),
            Check::Firmware => crates::check_firmware(&user, outside),
            Check::Wheel => python::check_wheel(&user, outside),
            Check::PipGit => python::check_git(&user, options.git.as_deref(), outside),
            Check::Npm => npm::check(&user, outside),
            Check::Cmake => cmake::check_host(&user, outside),
            Check::CFirmware => cmake::check_firmware(&user, outside),
        }
        .with_context(|| format!("the check {check:?} failed"))?;
    }
    Ok(())
}

/// What a user of a package starts with: models, their own runtimes' answers, and the tools.
struct User<'u> {
    workspace: &'u Workspace,
    options: &'u Options,
    models: OnceCell<TempDir>,
}

impl User<'_> {
    /// One of the files that `make_models.py` writes.
    fn model(&self, name: &str) -> Result<PathBuf> {
        if self.models.get().is_none() {
            let folder = tempfile::tempdir()?;
            let script = self.workspace.root().join("platform/python/tests/make_models.py");
            self.tools()?.command("python").arg(script).arg(folder.path()).run()?;
            self.models.get_or_init(|| folder);
        }
        Ok(self.models.get().context("there are no models")?.path().join(name))
    }

    fn tools(&self) -> Result<Tools> {
        Tools::install(self.workspace)
    }

    fn yuree(&self) -> Result<PathBuf> {
        match &self.options.yuree {
            Some(binary) => Ok(fs::canonicalize(binary)?),
            None => product(self.workspace.cargo("build").arg("--package=yuree-cli")),
        }
    }

    fn compile(&self, model: &str, output: &Path) -> Result<()> {
        let mut yuree = Command::new(self.yuree()?);
        yuree.env("YUREE_IREE_BIN", self.tools()?.bin()).arg("compile").arg(self.model(model)?);
        yuree.arg("-o").arg(output).run()
    }

    /// Copies one of the checkout's folders to `place`, and puts `model.tflite` in it.
    fn start_project(&self, folder: &str, place: &Path) -> Result<()> {
        let folder = self.workspace.root().join(folder);
        let is_source = |name: &std::ffi::OsStr| name != "target" && name != "build";
        for entry in WalkDir::new(&folder).into_iter().filter_entry(|it| is_source(it.file_name()))
        {
            let entry = entry?;
            let copy = place.join(entry.path().strip_prefix(&folder)?);
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy)?;
            } else {
                fs::copy(entry.path(), copy)?;
            }
        }
        fs::copy(self.model("model.tflite")?, place.join("model.tflite"))?;
        Ok(())
    }

    /// Holds each line that starts with `scores:` to the answer of the `format`'s own runtime.
    fn check_scores(&self, subject: &str, format: &str, printed: &str) -> Result<()> {
        let numbers = |text: &str| -> Result<Vec<f32>, _> {
            text.split_whitespace().map(str::parse).collect()
        };
        let expected = numbers(&fs::read_to_string(self.model(&format!("{format}.txt"))?)?)?;
        let is_right = |line: &str| {
            numbers(line).is_ok_and(|found| {
                found.len() == expected.len()
                    && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5)
            })
        };
        let mut lines = printed.lines().filter_map(|it| it.strip_prefix("scores:")).peekable();
        ensure!(
            lines.peek().is_some() && lines.all(is_right),
            "{subject} should give {expected:?}, but printed:\n{printed}"
        );
        eprintln!("The scores of model.{format} are right in {subject}.");
        Ok(())
    }
}
