//! The pinned IREE tools, in a Python environment under `target/`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;

use crate::process::Run;
use crate::workspace::Workspace;

pub const REQUIREMENTS: &str = include_str!("../requirements.txt");

/// The `iree-compile` flags that give a module for the `vmla` driver.
pub const VMVX_FLAGS: &[&str] =
    &["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx"];
/// For the `cpu` driver on this machine.
pub const HOST_CPU_FLAGS: &[&str] = &[
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
];
/// For the `vulkan` driver.
pub const VULKAN_FLAGS: &[&str] = &["--iree-hal-target-device=vulkan"];
/// For the `cuda` driver. The card's own driver compiles this PTX for any later card.
pub const CUDA_FLAGS: &[&str] = &["--iree-hal-target-device=cuda", "--iree-cuda-target=sm_80"];

pub struct Tools {
    bin: PathBuf,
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
        let tools = Self { bin: environment.join("bin") };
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

    /// The module that `source` compiles to with `flags`, kept between runs.
    pub fn compile(
        &self,
        workspace: &Workspace,
        name: &str,
        source: &Path,
        flags: &[&str],
    ) -> Result<PathBuf> {
        workspace.cached((fs::read(source)?, REQUIREMENTS, flags), "module.vmfb", |output| {
            let mut compiler = self.compiler(name, source, flags, output)?;
            compiler.run().with_context(|| format!("cannot compile {name}"))
        })
    }

    /// As [`Tools::compile`], for flags that fail on some models. An empty file records a failure.
    pub fn try_to_compile(
        &self,
        workspace: &Workspace,
        name: &str,
        source: &Path,
        flags: &[&str],
    ) -> Result<Option<PathBuf>> {
        let key = (fs::read(source)?, REQUIREMENTS, flags);
        let module = workspace.cached(key, "attempt.vmfb", |output| {
            if !self.compiler(name, source, flags, output)?.output()?.status.success() {
                eprintln!("  the compiler fails with these flags");
                fs::write(output, [])?;
            }
            Ok(())
        })?;
        Ok((fs::metadata(&module)?.len() > 0).then_some(module))
    }

    fn compiler(
        &self,
        name: &str,
        source: &Path,
        flags: &[&str],
        output: &Path,
    ) -> Result<Command> {
        eprintln!("Compiling {name} with {}", flags.last().unwrap_or(&"no flags"));
        // A module records the path that its compiler was given.
        let (folder, file) = source.parent().zip(source.file_name()).context("not a file")?;
        let mut compiler = self.command("iree-compile");
        compiler.current_dir(folder).arg(file).args(flags).arg("-o").arg(output);
        Ok(compiler)
    }

    pub fn bin(&self) -> &Path {
        &self.bin
    }

    pub fn command(&self, tool: &str) -> Command {
        Command::new(self.bin.join(tool))
    }
}
