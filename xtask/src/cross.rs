//! Building for another machine: its standard library, and a cargo that uses it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use crate::process::Run;
use crate::workspace::Workspace;

/// Names the `library` folder of this compiler's `rust-src`, where rustup cannot fetch it.
const SOURCE_VARIABLE: &str = "YUREE_RUST_SRC";

/// A target as `rustc` describes it.
pub struct Target {
    pub triple: String,
    settings: String,
}

impl Target {
    pub fn host() -> Result<Self> {
        Self::named(&host_triple()?)
    }

    pub fn named(triple: &str) -> Result<Self> {
        ensure!(
            rustc().arg("--print=target-list").read()?.lines().any(|line| line == triple),
            "unknown target `{triple}`; `rustc --print=target-list` gives the choices"
        );
        let settings = rustc().args(["--print=cfg", "--target", triple]).read()?;
        Ok(Self { triple: triple.to_owned(), settings })
    }

    /// Whether it has an operating system that `yuree` runs on.
    pub fn is_hosted(&self) -> bool {
        !self.is_wasm() && (self.has("unix") || self.has("windows"))
    }

    pub fn is_elf(&self) -> bool {
        !self.is_wasm() && !self.has("windows") && !self.is_one_of("vendor", &["apple"])
    }

    pub fn is_wasm(&self) -> bool {
        self.is_one_of("family", &["wasm"])
    }

    /// A static musl program has no dynamic loader.
    pub fn loads_libraries(&self) -> bool {
        self.is_hosted() && !self.is_one_of("env", &["musl"])
    }

    /// Whether its `arch`, `os` or the like is among `values`.
    pub fn is_one_of(&self, key: &str, values: &[&str]) -> bool {
        values.iter().any(|value| self.has(&format!(r#"target_{key}="{value}""#)))
    }

    fn has(&self, setting: &str) -> bool {
        self.settings.lines().any(|line| line == setting)
    }

    /// A cargo that builds for this target with `rustc_flags`, once the target is installed.
    pub fn cargo(
        &self,
        workspace: &Workspace,
        subcommand: &str,
        rustc_flags: &[&str],
    ) -> Result<Command> {
        let mut cargo = workspace.cargo(subcommand);
        // Without `--target`, a build for this machine shares its work with plain cargo's.
        if rustc_flags.is_empty() && self.triple == host_triple()? {
            return Ok(cargo);
        }
        let inherited = env::var("RUSTFLAGS").unwrap_or_default();
        let flags = inherited.split_whitespace().chain(rustc_flags.iter().copied());
        let mut flags: Vec<String> = flags.map(str::to_owned).collect();
        // Sizes must not depend on where the checkout is.
        flags.push(format!("--remap-path-prefix={}=", workspace.root().display()));
        flags.extend(self.sysroot(workspace)?.map(|path| format!("--sysroot={}", path.display())));
        cargo.args(["--target", &self.triple]).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        // Debian and its kin name their cross compilers so. Cargo's own variable comes first.
        let linker =
            format!("CARGO_TARGET_{}_LINKER", self.triple.to_uppercase().replace('-', "_"));
        if let Some(arch) = self.triple.strip_suffix("-unknown-linux-gnu")
            && env::var_os(&linker).is_none()
        {
            cargo.env(linker, format!("{}-linux-gnu-gcc", arch.trim_end_matches("gc")));
        }
        Ok(cargo)
    }

    /// `None` if the toolchain has the target's standard library, or rustup can add it.
    fn sysroot(&self, workspace: &Workspace) -> Result<Option<PathBuf>> {
        let installed = rustc().args(["--print=target-libdir", "--target", &self.triple]).read()?;
        if Path::new(installed.trim()).is_dir() {
            return Ok(None);
        }
        let compiler = rustc().arg("--version").read()?;
        let compiler = compiler.trim().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let sysroot = workspace.target("cross").join(compiler);
        let libraries = sysroot.join("lib/rustlib").join(&self.triple).join("lib");
        if !libraries.is_dir() {
            if Command::new("rustup").args(["target", "add", &self.triple]).run().is_ok() {
                return Ok(None);
            }
            self.build_standard_library(workspace, &libraries).with_context(|| {
                format!("rustup cannot add {}, and building it from source failed", self.triple)
            })?;
        }
        Ok(Some(sysroot))
    }

    /// Only this step is allowed unstable features. Yuree itself then builds as plain stable Rust.
    fn build_standard_library(&self, workspace: &Workspace, libraries: &Path) -> Result<()> {
        let source = rust_source()?;
        eprintln!("Building the standard library for {} from {}", self.triple, source.display());
        let parent = libraries.parent().context("the folder has no parent")?;
        fs::create_dir_all(parent)?;
        let stub = tempfile::tempdir_in(parent)?;
        let stub = stub.path();
        let manifest = "package = { name = 'stub', edition = '2024' }\n\
                        lib.path = 'lib.rs'\n\
                        [workspace]";
        fs::write(stub.join("Cargo.toml"), manifest)?;
        fs::write(stub.join("lib.rs"), "#![no_std]")?;
        let crates = if self.is_hosted() { "std,panic_abort,test" } else { "core" };
        workspace
            .cargo("build")
            .current_dir(stub)
            .args(["--quiet", "--release", "--target-dir=.", "--target", &self.triple])
            .arg(format!("-Zbuild-std={crates}"))
            .env("CARGO_ENCODED_RUSTFLAGS", "-Cembed-bitcode=yes")
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", source)
            .run()?;
        Ok(fs::rename(stub.join(&self.triple).join("release/deps"), libraries)?)
    }
}

fn rust_source() -> Result<PathBuf> {
    let source = match env::var_os(SOURCE_VARIABLE) {
        Some(folder) => std::path::absolute(folder)?,
        None => {
            let toolchain = rustc().arg("--print=sysroot").read()?;
            Path::new(toolchain.trim()).join("lib/rustlib/src/rust/library")
        }
    };
    ensure!(
        source.join("core").is_dir(),
        "{} does not hold the source of `core`; install this compiler's rust-src component, or \
         name its `library` folder in {SOURCE_VARIABLE}",
        source.display()
    );
    Ok(source)
}

/// One of the programs that come with rustc, such as its linker.
pub fn toolchain_program(name: &str) -> Result<Command> {
    let libraries = rustc().arg("--print=target-libdir").read()?;
    let mut program = Command::new(Path::new(libraries.trim()).with_file_name("bin").join(name));
    // It needs the toolchain's LLVM, which is on this path only in what rustup starts.
    let sysroot = rustc().arg("--print=sysroot").read()?;
    program.env("LD_LIBRARY_PATH", Path::new(sysroot.trim()).join("lib"));
    Ok(program)
}

fn host_triple() -> Result<String> {
    Ok(rustc().arg("--print=host-tuple").read()?.trim().to_owned())
}

fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}
