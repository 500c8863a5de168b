//! Where the checkout and its build products are.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub struct Workspace {
    root: PathBuf,
}

impl Workspace {
    /// Asks at run time, so that a checkout still works after it has been moved.
    pub fn locate() -> Result<Self> {
        let mut root: PathBuf = env::var_os("CARGO_MANIFEST_DIR")
            .context("start this program with `cargo xtask`")?
            .into();
        root.pop();
        Ok(Self { root })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A path under `target/`.
    pub fn target(&self, path: &str) -> PathBuf {
        self.root.join("target").join(path)
    }

    /// The cargo that started xtask, in the root of the checkout.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.current_dir(&self.root).arg(subcommand);
        cargo
    }
}
