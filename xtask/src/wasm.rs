//! `cargo xtask wasm` and `cargo xtask npm`

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use yuree_compile::Backend;

use crate::cross::Target;
use crate::drivers::Drivers;
use crate::iree::Tools;
use crate::library::{JAVASCRIPT, LICENCES, Library};
use crate::models::{self, ModelsOption};
use crate::process::Run;
use crate::workspace::Workspace;

const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const MOST_WASM_BYTES: u64 = 1_000_000;
const FORMATTED: [&str; 4] = ["examples/web", JAVASCRIPT, "platform/c/tests", "!**/*.d.ts"];

#[derive(clap::Args)]
pub struct Options {
    /// Only builds the page
    #[arg(long)]
    no_test: bool,
    /// Writes the wrapper's .d.ts files again, from its JSDoc
    #[arg(long, conflicts_with = "no_test")]
    write_types: bool,
    #[command(flatten)]
    models: ModelsOption,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let site = build_site(workspace)?;
    if !options.no_test {
        test(workspace, &site, options)?;
    }
    println!("To see the page: python3 -m http.server --bind 127.0.0.1 -d {}", site.display());
    Ok(())
}

/// Makes the wrapper's folder a whole package. `npm pack` runs this first.
pub fn complete_package(workspace: &Workspace) -> Result<()> {
    let folder = workspace.root().join(JAVASCRIPT);
    let mut files = with_library(|library| library.build(workspace, "release"))?;
    files.extend(LICENCES.map(|file| workspace.root().join(file)));
    copy_into(&folder, &files)
}

pub fn with_library<T>(job: impl FnOnce(&Library<'_>) -> Result<T>) -> Result<T> {
    let target = Target::named("wasm32-unknown-unknown")?;
    job(&Library { target: &target, drivers: &Drivers::all().on(&target)?, without: &[] })
}

/// Puts the package, the example page and their tests in one folder.
fn build_site(workspace: &Workspace) -> Result<PathBuf> {
    let site = workspace.target("web");
    with_library(|library| library.install(workspace, "release", &site))?;
    let others = ["examples/digits/digits.vmfb", "platform/c/tests/wasm.test.js"];
    let mut files = Vec::from(others.map(|file| workspace.root().join(file)));
    files.extend(files_ending_in(&workspace.root().join("examples/web"), "")?);
    copy_into(&site, &files)?;
    Ok(site)
}

fn files_ending_in(folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.is_file() && file.to_string_lossy().ends_with(ending));
    Ok(files)
}

fn copy_into(folder: &Path, files: &[PathBuf]) -> Result<()> {
    for file in files {
        fs::copy(file, folder.join(file.file_name().context("a file has no name")?))?;
    }
    Ok(())
}

pub fn npm_install(folder: &Path, packages: &[&str]) -> Result<()> {
    Command::new("npm")
        .current_dir(folder)
        .args(["install", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"])
        .args(packages)
        .run()
        .context("the WebAssembly tests need Node.js 20.16 or later, with npm")
}

/// Checks the wrapper's JSDoc, and holds the `.d.ts` files to it or writes them from it.
fn declare_types(workspace: &Workspace, site: &Path, rewrite: bool) -> Result<()> {
    let (wrapper, scratch) = (workspace.root().join(JAVASCRIPT), tempfile::tempdir()?);
    let mut sources = files_ending_in(&wrapper, ".js")?;
    sources.push(wrapper.join("package.json"));
    copy_into(scratch.path(), &sources)?;
    Command::new(site.join("node_modules/.bin/tsc"))
        .current_dir(&scratch)
        .args(["--strict", "--checkJs", "--module", "nodenext", "--declaration"])
        .args(["--emitDeclarationOnly", "yuree.js"])
        .run()?;
    let declarations = files_ending_in(scratch.path(), ".d.ts")?;
    if rewrite {
        copy_into(&wrapper, &declarations)?;
        return copy_into(site, &declarations);
    }
    for file in declarations {
        let kept = wrapper.join(file.strip_prefix(&scratch)?);
        // Git may have changed the line endings.
        ensure!(
            fs::read_to_string(&kept)?.lines().eq(fs::read_to_string(&file)?.lines()),
            "{} is out of date; run `cargo xtask wasm --write-types`",
            kept.display()
        );
    }
    Ok(())
}

fn test(workspace: &Workspace, site: &Path, options: &Options) -> Result<()> {
    let bytes = fs::metadata(site.join("yuree.wasm"))?.len();
    ensure!(
        bytes < MOST_WASM_BYTES,
        "yuree.wasm has {bytes} bytes, and may have {MOST_WASM_BYTES}"
    );
    let sources = &options.models.find(workspace)?;
    npm_install(site, &[])?;
    declare_types(workspace, site, options.write_types)?;
    let tool = |name: &str| Command::new(site.join("node_modules/.bin").join(name));
    tool("tsc").current_dir(site).run()?;
    let mut prettier = tool("prettier");
    prettier.current_dir(workspace.root()).args(["--check", "--print-width=100"]);
    prettier.args(FORMATTED).run()?;

    let node = |file: &str| {
        let mut node = Command::new("node");
        node.current_dir(workspace.root()).arg("--test-reporter=spec").arg(site.join(file));
        node
    };
    let mut wrapper_test = node("wasm.test.js");
    if !sources.is_empty() {
        let (tools, compiled) = (Tools::install(workspace)?, workspace.target("models/wasm"));
        models::compile(&tools, sources, &[(models::MODULE, Backend::Vmla)], &compiled)?;
        wrapper_test.env("YUREE_MODELS", compiled);
    }
    wrapper_test.run()?;
    if let Some(browser) = browser("the web page's test") {
        node("page.test.js").env("CHROMIUM", browser).run()?;
    }
    Ok(())
}

/// Where there is none, this says that the `test` is skipped.
pub fn browser(test: &str) -> Option<PathBuf> {
    let found = env::var_os("CHROMIUM").map(PathBuf::from).or_else(|| {
        let path = env::var_os("PATH")?;
        let mut places = env::split_paths(&path).flat_map(|it| BROWSERS.map(|name| it.join(name)));
        places.find(|place| place.is_file())
    });
    if found.is_none() {
        eprintln!("SKIPPED: {test}; install Chromium, or give its path in CHROMIUM");
    }
    found
}
