//! Where the checkout and its build products are.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;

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

    /// The file called `name` that `make` writes for `key`, made only if no earlier run has.
    pub fn cached(
        &self,
        key: impl Hash,
        name: &str,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let folder = self.target(&format!("cache/{:016x}", hasher.finish()));
        let file = folder.join(name);
        if !file.exists() {
            fs::create_dir_all(&folder)?;
            // An interrupted run must not leave half a file under the final name.
            let unfinished = tempfile::tempdir_in(&folder)?;
            make(&unfinished.path().join(name))?;
            fs::rename(unfinished.path().join(name), &file)?;
        }
        Ok(file)
    }

    /// The cargo that started xtask, in the root of the checkout.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.current_dir(&self.root).arg(subcommand);
        cargo
    }
}
