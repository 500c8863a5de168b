//! Building `platform/c`, as the C libraries or as a WebAssembly module, with the files that go
//! with them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use crate::build::products;
use crate::cross::Target;
use crate::drivers::Drivers;
use crate::private_symbols;
use crate::workspace::Workspace;

pub const FOLDER: &str = "platform/c";
pub const HEADER: &str = "platform/c/include/yuree.h";
pub const JAVASCRIPT: &str = "platform/c/js";
pub const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
const TEMPLATES: &str = "platform/c/package";
/// The kernels' loops are always inlined, so lower thresholds for the rest cost them nothing.
const WASM_FLAGS: [&str; 3] = [
    "-Ctarget-feature=+simd128",
    "-Cllvm-args=--inline-threshold=90",
    "-Cllvm-args=--inlinehint-threshold=180",
];

/// The features that are on unless they are asked away.
pub const OPTIONAL: [&str; 10] = [
    "f32",
    "f64",
    "general",
    "hash",
    "inline",
    "lifted",
    "messages",
    "microkernels",
    "modules",
    "older-compilers",
];
/// Those that are left out with `modules`. Hosts keep `lifted`, which packs a program's weights.
const FOR_MODULES: [&str; 4] = ["hash", "inline", "microkernels", "older-compilers"];

pub struct Library<'a> {
    pub target: &'a Target,
    pub drivers: &'a Drivers,
    pub without: &'a [String],
}

impl Library<'_> {
    /// Gives the WebAssembly module; or the static library, and then any shared one.
    pub fn build(&self, workspace: &Workspace, profile: &str) -> Result<Vec<PathBuf>> {
        let mut cargo = self.cargo(workspace, "rustc")?;
        cargo.args(["--profile", profile]);
        if self.target.is_wasm() {
            cargo.arg("--crate-type=cdylib");
            if profile != "release" {
                return products(&mut cargo, &[]);
            }
            // A model's time goes on its kernels, so the rest is made small.
            cargo.arg("--config=profile.release.package.yuree-core.opt-level='s'");
            let flags = [
                "-Cstrip=symbols",
                "-Clink-arg=--keep-section=target_features",
                "-Clink-arg=--compress-relocations",
            ];
            return products(&mut cargo, &flags);
        }
        if !self.target.is_hosted() {
            cargo.arg("--config=profile.release.opt-level='s'");
        }
        let mut flags = Vec::new();
        if self.target.loads_libraries() && self.target.is_elf() {
            cargo.arg("--crate-type=staticlib,cdylib");
            flags.push("-Clink-arg=-Wl,-soname,libyuree.so");
        }
        let mut libraries = products(&mut cargo, &flags)?;
        libraries.sort();
        if let Some(archive) = libraries.first_mut().filter(|_| self.target.is_elf()) {
            *archive = private_symbols::copy_with_own_names(archive)?;
        }
        Ok(libraries)
    }

    /// Puts the library in `folder` as a package for npm, or for CMake and pkg-config. Gives the
    /// files there.
    pub fn install(
        &self,
        workspace: &Workspace,
        profile: &str,
        folder: &Path,
    ) -> Result<Vec<PathBuf>> {
        let mut files = self.build(workspace, profile)?;
        let names = files.iter().map(|file| name_of(file).map(String::from));
        let names = names.collect::<Result<Vec<_>>>()?;
        let others = if self.target.is_wasm() {
            files.extend(LICENCES.map(|file| workspace.root().join(file)));
            JAVASCRIPT
        } else {
            files.push(workspace.root().join(HEADER));
            TEMPLATES
        };
        for entry in fs::read_dir(workspace.root().join(others))? {
            let file = entry?.path();
            // `npm pack` may have left an older build there.
            let is_taken = files.iter().any(|it| it.file_name() == file.file_name());
            if !is_taken && !name_of(&file)?.starts_with('.') && !name_of(&file)?.ends_with(".tgz")
            {
                files.push(file);
            }
        }
        fs::create_dir_all(folder)?;
        let install = |file: &PathBuf| {
            let name = name_of(file)?;
            let copy = folder.join(name.strip_suffix(".in").unwrap_or(name));
            match name {
                "package.json" => fs::write(&copy, without_scripts(&fs::read_to_string(file)?)?)?,
                _ if name.ends_with(".in") => fs::write(&copy, self.fill_in(file, &names)?)?,
                _ => drop(fs::copy(file, &copy)?),
            }
            Ok(copy)
        };
        files.iter().map(install).collect()
    }

    fn fill_in(&self, template: &Path, libraries: &[String]) -> Result<String> {
        let system: &[&str] = match self.target.is_one_of("os", &["linux"]) {
            true => &["-lm", "-ldl", "-lpthread"],
            false => &[],
        };
        let separator = if name_of(template)?.contains(".cmake") { ";" } else { " " };
        let library = |index: usize| libraries.get(index).map_or("", String::as_str);
        Ok(fs::read_to_string(template)?
            .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
            .replace("@STATIC_LIBRARY@", library(0))
            .replace("@SHARED_LIBRARY@", library(1))
            .replace("@SYSTEM_LIBRARIES@", &system.join(separator)))
    }

    pub fn cargo(&self, workspace: &Workspace, subcommand: &str) -> Result<Command> {
        let mut features = Vec::from_iter(self.drivers.names());
        features.extend(OPTIONAL.iter().filter(|&it| !self.without.iter().any(|left| left == it)));
        if !features.contains(&"modules") {
            ensure!(
                self.drivers.contains("vmla"),
                "with no modules, --drivers needs vmla to run programs"
            );
            let is_bare = !(self.target.is_hosted() || self.target.is_wasm());
            features.retain(|it| OPTIONAL.contains(it) && !FOR_MODULES.contains(it));
            features.retain(|&it| !(is_bare && it == "lifted"));
            features.push("vmla");
        }
        if self.target.is_hosted() {
            features.push("std");
        }
        let flags: &[&str] = if self.target.is_wasm() { &WASM_FLAGS } else { &[] };
        let mut cargo = self.target.cargo(workspace, subcommand, flags)?;
        cargo
            .current_dir(workspace.root().join(FOLDER))
            .args(["--no-default-features", &format!("--features={}", features.join(","))])
            .arg("--target-dir")
            .arg(workspace.target("c"));
        Ok(cargo)
    }
}

/// A package that is already built has nothing to run before it is packed.
fn without_scripts(manifest: &str) -> Result<String> {
    let mut manifest: serde_json::Map<_, _> = serde_json::from_str(manifest)?;
    manifest.remove("scripts");
    Ok(serde_json::to_string_pretty(&manifest)? + "\n")
}

fn name_of(file: &Path) -> Result<&str> {
    file.file_name().and_then(|name| name.to_str()).context("a file has no name")
}
