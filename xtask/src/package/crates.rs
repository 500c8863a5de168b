//! The crates, as the docs' programs use them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use serde::Deserialize;

use super::User;
use crate::cross::Target;
use crate::markdown::Page;
use crate::process::Run;
use crate::workspace::Workspace;

/// The crates that the docs' programs depend on.
const EMBEDDED: [&str; 2] = ["yuree-core", "yuree-vmla"];
/// With the crates' own READMEs, the pages whose whole programs are run.
const PAGES: [&str; 3] = ["README.md", "docs/embedding.md", "docs/getting-started.md"];
const MODULE: &str = "examples/digits/digits.vmfb";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    manifest_path: PathBuf,
    publish: Option<Vec<String>>,
}

impl Package {
    /// The name of its archive, and of the folder in that.
    fn stem(&self) -> String {
        format!("{}-{}", self.name, self.version)
    }
}

/// The crates as another project gets them.
struct Crates {
    packages: Vec<Package>,
    /// What goes in each dependency's table, and at the end of the manifest.
    source: String,
    tables: String,
}

impl Crates {
    fn for_project(workspace: &Workspace, git: Option<&str>, folder: &Path) -> Result<Self> {
        let metadata =
            workspace.cargo("metadata").args(["--no-deps", "--format-version=1"]).read()?;
        let mut packages = serde_json::from_str::<Metadata>(&metadata)?.packages;
        packages.retain(|package| package.publish.is_none());
        let (source, tables) = match git {
            Some(url) => (format!("git = {}", serde_json::to_string(url)?), "[workspace]\n".into()),
            None => (r#"version = "*""#.into(), unpack(workspace, &packages, folder)?),
        };
        // The checkout's versions, so that what it has built of other crates is used again.
        fs::copy(workspace.root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Self { packages, source, tables })
    }
}

/// Builds and runs `examples/build-script`, which must also notice that its model changes.
pub fn check_firmware(user: &User<'_>, outside: &Path) -> Result<()> {
    let workspace = user.workspace;
    let Crates { source, tables, .. } =
        Crates::for_project(workspace, user.options.git.as_deref(), outside)?;
    user.start_project("examples/build-script", outside)?;
    let mut manifest = fs::read_to_string(outside.join("Cargo.toml"))?;
    for folder in ["drivers/vmla", "platform/compile"] {
        manifest = manifest.replace(&format!(r#"path = "../../{folder}""#), &source);
    }
    fs::write(
        outside.join("Cargo.toml"),
        format!("{manifest}[profile.dev]\ndebug = false\n{tables}"),
    )?;

    let mut cargo = Target::named("thumbv7em-none-eabihf")?.cargo(
        workspace,
        "run",
        &["-Clink-arg=-Tlink.x"],
    )?;
    cargo.current_dir(outside).env("YUREE_IREE_BIN", user.tools()?.bin());
    cargo.args(["--quiet", "--target-dir"]).arg(workspace.target(""));
    user.check_scores("a firmware crate", "tflite", &cargo.read()?)?;

    fs::write(outside.join("model.tflite"), "no model")?;
    let output = cargo.stderr(Stdio::piped()).output()?;
    ensure!(
        !output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("model.tflite"),
        "the build script did not notice that its model is damaged"
    );
    Ok(())
}

pub fn check(workspace: &Workspace, git: Option<&str>, outside: &Path) -> Result<()> {
    let Crates { packages, source, tables } = Crates::for_project(workspace, git, outside)?;
    let dependencies = String::from_iter(EMBEDDED.map(|name| format!("{name} = {{ {source} }}\n")));
    let manifest = format!(
        "[package]\nname = \"outside\"\nedition = \"2024\"\n[dependencies]\n{dependencies}\
         [profile.dev]\ndebug = \"line-tables-only\"\n{tables}"
    );
    fs::write(outside.join("Cargo.toml"), manifest)?;
    let programs = write_programs(workspace, &packages, &outside.join("src/bin"))?;

    let cargo = |subcommand| {
        let mut cargo = workspace.cargo(subcommand);
        cargo.current_dir(outside).arg("--quiet").arg("--target-dir").arg(workspace.target(""));
        cargo
    };
    if git.is_none() {
        cargo("check").arg("--workspace").run().context("a package does not build")?;
    }
    for (name, page) in programs {
        let page = page.strip_prefix(workspace.root())?.display();
        cargo("run")
            .args(["--bin", &name])
            .run()
            .context(format!("the program in {page} failed"))?;
        eprintln!("The program in {page} ran.");
    }
    Ok(())
}

/// Makes the packages and unpacks them in `folder`. Gives the manifest's tables that use them.
fn unpack(workspace: &Workspace, packages: &[Package], folder: &Path) -> Result<String> {
    let mut cargo = workspace.cargo("package");
    cargo.args(["--quiet", "--no-verify", "--allow-dirty", "--target-dir=target"]);
    cargo.args(packages.iter().map(|package| format!("--package={}", package.name))).run()?;

    let mut patches = String::new();
    for package in packages {
        let (name, stem) = (&package.name, package.stem());
        let archive = workspace.target(&format!("package/{stem}.crate"));
        Command::new("tar").arg("-xzmf").arg(&archive).current_dir(folder).run()?;
        for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            ensure!(folder.join(&stem).join(file).is_file(), "the package {name} has no {file}");
        }
        eprintln!("Packaged target/package/{stem}.crate ({} bytes)", fs::metadata(archive)?.len());
        patches += &format!("{name} = {{ path = \"{stem}\" }}\n");
    }
    let members = Vec::from_iter(packages.iter().map(Package::stem));
    Ok(format!("[workspace]\nmembers = {members:?}\n[patch.crates-io]\n{patches}"))
}

/// Copies each whole program out of the docs, as it is printed. Gives their names and pages.
fn write_programs(
    workspace: &Workspace,
    packages: &[Package],
    folder: &Path,
) -> Result<Vec<(String, PathBuf)>> {
    fs::create_dir_all(folder)?;
    fs::copy(workspace.root().join(MODULE), folder.join("digits.vmfb"))?;
    let readmes = packages.iter().map(|package| package.manifest_path.with_file_name("README.md"));
    let mut programs = Vec::new();
    for path in PAGES.iter().map(|page| workspace.root().join(page)).chain(readmes) {
        for program in Page::read(&path)?.code("rust").filter(|code| code.contains("fn main")) {
            let name = format!("program{}", programs.len());
            fs::write(folder.join(format!("{name}.rs")), program)?;
            programs.push((name, path.clone()));
        }
        ensure!(!programs.is_empty(), "{} shows no program with a `fn main`", path.display());
    }
    Ok(programs)
}
