//! The pinned IREE tools, in a Python environment under `target/`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;
use yuree_compile::{Backend, Cache, Compiler, Error, Job, Observer, Recipe, Source, Targets};

use crate::process::Run;
use crate::workspace::Workspace;

pub const REQUIREMENTS: &str = include_str!("../requirements.txt");

pub struct Tools {
    bin: PathBuf,
    pub compiler: Compiler,
    pub cache: Cache,
}

/// As [`Cache::module`], for jobs that are often refused: that too is kept between runs.
pub fn remembering_refusals(
    cache: &Cache,
    compiler: &Compiler,
    job: &Job<'_>,
) -> Result<PathBuf, Error> {
    let entry = cache.entry(compiler, job)?;
    let refusal = entry.path().with_extension("error");
    if let Ok(reason) = fs::read_to_string(&refusal) {
        return Err(Error::Refused(reason));
    } else if !entry.is_filled() {
        let compiled = compiler.compile(job);
        if let (Err(Error::Refused(reason)), Some(folder)) = (&compiled, refusal.parent()) {
            // Without the record, the next run only compiles it again.
            let _ = fs::create_dir_all(folder).and_then(|()| fs::write(&refusal, reason));
        }
        entry.fill(&compiled?.module)?;
    }
    Ok(entry.path().into())
}

struct Announcer;

impl Observer for Announcer {
    fn step(&self, activity: &str, work: &mut dyn FnMut()) {
        eprintln!("{activity}");
        work();
    }
}

impl Tools {
    /// Installs the tools, unless an earlier run has.
    pub fn install(workspace: &Workspace) -> Result<Self> {
        Self::install_others(workspace, "venv", REQUIREMENTS)
    }

    /// As [`Tools::install`], for other Python packages in an environment of their own.
    pub fn install_others(workspace: &Workspace, folder: &str, requirements: &str) -> Result<Self> {
        let environment = workspace.target(folder);
        fs::create_dir_all(&environment)?;
        let environment = fs::canonicalize(environment)?;
        // Two tasks may start at once.
        let lock = fs::File::create(environment.with_extension("lock"))?;
        lock.lock()?;
        let bin = environment.join("bin");
        let compiler = Compiler::new(Some(&bin)).with_observer(Announcer);
        let tools = Self { bin, compiler, cache: Cache::new(workspace.target("cache/modules")) };
        // An environment's scripts hold its path, so a moved one has to be made again.
        let stamp = format!("{}\n{requirements}", environment.display());
        let stamp_file = environment.join("installed.txt");
        if fs::read_to_string(&stamp_file).is_ok_and(|found| found == stamp) {
            return Ok(tools);
        }

        eprintln!("Installing Python packages into {}", environment.display());
        Command::new("python3")
            .args(["-m", "venv", "--clear"])
            .arg(&environment)
            .run()
            .context("the IREE tools need Python 3.11 or later with its venv module")?;
        tools
            .command("pip")
            .args(["install", "--quiet", "--disable-pip-version-check"])
            .args(requirements.lines())
            .run()
            .context("cannot install the Python packages")?;
        fs::write(stamp_file, stamp)?;
        Ok(tools)
    }

    /// The module that `yuree compile` makes of `model`, kept between runs.
    pub fn module(&self, model: &Path, backend: Backend) -> Result<PathBuf> {
        let source = Source::open(model)?;
        Ok(self.cache.module(&self.compiler, &Job::new(&source, Targets::of(backend))?)?)
    }

    /// What a plain `iree-compile` makes of `model` with `flags`, kept between runs. With no
    /// backend, the flags name the device.
    pub fn plain_module(
        &self,
        model: &Path,
        backend: Option<Backend>,
        flags: &[&str],
    ) -> Result<PathBuf> {
        let source = Source::open(model)?;
        let job = Job {
            recipe: Recipe::Plain,
            flags: flags.iter().map(Into::into).collect(),
            ..Job::new(&source, backend.map(Targets::of).unwrap_or_default())?
        };
        Ok(remembering_refusals(&self.cache, &self.compiler, &job)?)
    }

    pub fn assemble(&self, source: &Path, module: &Path) -> Command {
        let mut assembler = self.command("iree-as-module");
        assembler.arg(format!("--output={}", module.display())).arg(source);
        assembler
    }

    pub fn bin(&self) -> &Path {
        &self.bin
    }

    pub fn command(&self, tool: &str) -> Command {
        Command::new(self.bin.join(tool))
    }
}
