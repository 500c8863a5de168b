//! Building `platform/c`, as a static library or as a WebAssembly module.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::build::product;
use crate::cross::Target;
use crate::drivers::Drivers;
use crate::private_symbols;
use crate::workspace::Workspace;

pub const FOLDER: &str = "platform/c";
pub const HEADER: &str = "platform/c/include/yuree.h";
const JAVASCRIPT: [&str; 3] = ["js/yuree.js", "js/values.js", "js/package.json"];

/// The features that are on unless they are asked away.
pub const OPTIONAL: [&str; 7] =
    ["f64", "hash", "inline", "lifted", "messages", "microkernels", "older-compilers"];

pub struct Library<'a> {
    pub target: &'a Target,
    pub drivers: &'a Drivers,
    pub without: &'a [String],
}

impl Library<'_> {
    /// Returns the library, and then the files that go with it.
    pub fn build(&self, workspace: &Workspace, profile: &str) -> Result<Vec<PathBuf>> {
        let mut cargo = self.cargo(workspace, "rustc")?;
        cargo.args(["--profile", profile]);
        if self.target.is_wasm() {
            let module = product(cargo.arg("--crate-type=cdylib"))?;
            let wrapper = JAVASCRIPT.map(|file| workspace.root().join(FOLDER).join(file));
            return Ok([module].into_iter().chain(wrapper).collect());
        }
        if !self.target.is_hosted() {
            cargo.arg("--config=profile.release.opt-level='s'");
        }
        let mut archive = product(&mut cargo)?;
        if self.target.is_elf() {
            archive = private_symbols::copy_with_own_names(&archive)?;
        }
        Ok(vec![archive, workspace.root().join(HEADER)])
    }

    pub fn cargo(&self, workspace: &Workspace, subcommand: &str) -> Result<Command> {
        let mut features = Vec::from_iter(self.drivers.names());
        features.extend(OPTIONAL.iter().filter(|&it| !self.without.iter().any(|left| left == it)));
        if self.target.is_hosted() {
            features.push("std");
        }
        let flags: &[&str] =
            if self.target.is_wasm() { &["-Ctarget-feature=+simd128"] } else { &[] };
        let mut cargo = self.target.cargo(workspace, subcommand, flags)?;
        cargo
            .current_dir(workspace.root().join(FOLDER))
            .args(["--no-default-features", &format!("--features={}", features.join(","))])
            .arg("--target-dir")
            .arg(workspace.target("c"));
        Ok(cargo)
    }
}
