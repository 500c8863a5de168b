//! The Python package, installed in new environments.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;

use super::User;
use crate::process::Run;

pub const FOLDER: &str = "platform/python";
const EXTRAS: &str = "[tflite,onnx]";
const TEST_TOOLS: [&str; 1] = ["pytest==9.2.0"];

const THREE_LINES: &str = "\
import sys, yuree
model = yuree.load(sys.argv[1])
(scores,) = model.run([model.inputs[0].quantise([[at / 16 for at in range(16)]])])
print('scores:', *model.outputs[0].dequantise(scores)[0])";

/// Speed is not what is checked, and optimising the kernels takes minutes.
const QUICK: &str = "--profile=dev --config=profile.dev.package.yuree-vmla.opt-level=0";
/// Cargo would take the build of a clone for that of the checkout. With other settings for the
/// core, it keeps all our crates apart and still shares the rest.
const APART: &str = "--config=profile.dev.package.yuree-core.opt-level=0";

pub fn check_wheel(user: &User<'_>, outside: &Path) -> Result<()> {
    let environment = Environment::new(user, outside)?;
    let (package, wheels) = (user.workspace.root().join(FOLDER), outside.join("wheels"));
    let mut build = environment.pip("wheel", QUICK);
    build.args(["--no-deps", "--wheel-dir"]).args([&wheels, &package]).run()?;
    let wheel = fs::read_dir(wheels)?.next().context("pip built no wheel")??.path();
    environment.install(&format!("{}{EXTRAS}", wheel.display()), "")?;
    environment.check_answers("Python, from a wheel")?;

    environment.pip("install", "").args(TEST_TOOLS).run()?;
    let mut pytest = environment.python();
    pytest.args(["-m", "pytest", "--quiet", "-p", "no:cacheprovider"]);
    pytest.arg(package.join("tests")).run()
}

pub fn check_git(user: &User<'_>, url: Option<&str>, outside: &Path) -> Result<()> {
    let root = user.workspace.root();
    if url.is_none() && !root.join(".git").exists() {
        eprintln!("SKIPPED: pip install from a git URL, as this is no git checkout");
        return Ok(());
    }
    // Older releases of pip refuse a URL with no host.
    let url = url.map_or_else(|| format!("file://localhost{}", root.display()), String::from);
    let environment = Environment::new(user, outside)?;
    let requirement = format!("yuree{EXTRAS} @ git+{url}#subdirectory={FOLDER}");
    environment.install(&requirement, &format!("{QUICK} {APART}"))?;
    environment.check_answers("Python, from a git URL")
}

/// A virtual environment that is never activated.
struct Environment<'e> {
    user: &'e User<'e>,
    folder: PathBuf,
}

impl<'e> Environment<'e> {
    fn new(user: &'e User<'e>, folder: &Path) -> Result<Self> {
        Command::new("python3").args(["-m", "venv"]).arg(folder.join("venv")).run()?;
        Ok(Self { user, folder: folder.into() })
    }

    fn python(&self) -> Command {
        let mut python = Command::new(self.folder.join("venv/bin/python"));
        python.current_dir(&self.folder).env("YUREE_CACHE", self.folder.join("cache"));
        python.env_remove("YUREE_IREE_BIN").env_remove("PYTHONPATH");
        python
    }

    fn pip(&self, subcommand: &str, cargo_flags: &str) -> Command {
        let mut pip = self.python();
        pip.args(["-m", "pip", "--quiet", "--disable-pip-version-check", subcommand])
            .env("MATURIN_PEP517_ARGS", cargo_flags)
            .env("CARGO_TARGET_DIR", self.user.workspace.target(""));
        pip
    }

    fn install(&self, requirement: &str, cargo_flags: &str) -> Result<()> {
        self.pip("install", cargo_flags).args(["--no-compile", requirement]).run()
    }

    fn check_answers(&self, subject: &str) -> Result<()> {
        ["tflite", "onnx"].into_iter().try_for_each(|format| {
            let model = self.user.model(&format!("model.{format}"))?;
            let printed = self.python().args(["-c", THREE_LINES]).arg(model).read()?;
            self.user.check_scores(subject, format, &printed)
        })
    }
}

#[test]
fn the_extras_pin_the_tools_that_are_tested() {
    let manifest = include_str!("../../../platform/python/pyproject.toml");
    let pins = Vec::from_iter(manifest.split('"').filter(|word| word.contains("==")));
    let is_tested = |pin: &&str| crate::iree::REQUIREMENTS.lines().any(|line| line == *pin);
    assert!(!pins.is_empty() && pins.iter().all(is_tested), "{pins:?}");
}
