//! `cargo xtask wasm`

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;
use yuree_compile::Backend;

use crate::cross::Target;
use crate::drivers::Drivers;
use crate::iree::Tools;
use crate::library::Library;
use crate::models::{self, ModelsOption};
use crate::process::Run;
use crate::workspace::Workspace;

const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const FORMATTED: [&str; 3] = ["examples/web", "platform/c/js", "platform/c/tests"];

#[derive(clap::Args)]
pub struct Options {
    /// Only builds the page
    #[arg(long)]
    no_test: bool,
    #[command(flatten)]
    models: ModelsOption,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let site = build_site(workspace)?;
    if !options.no_test {
        test(workspace, &site, &options.models.find(workspace)?)?;
    }
    println!("To see the page: python3 -m http.server --bind 127.0.0.1 -d {}", site.display());
    Ok(())
}

/// Puts the module, its wrapper, the example page and their tests in one folder.
fn build_site(workspace: &Workspace) -> Result<PathBuf> {
    let target = Target::named("wasm32-unknown-unknown")?;
    let library = Library { target: &target, drivers: &Drivers::all().on(&target)?, without: &[] };
    let mut files = library.build(workspace, "release")?;
    let others = ["examples/digits/digits.vmfb", "platform/c/tests/wasm.test.js"];
    files.extend(others.map(|file| workspace.root().join(file)));
    for entry in fs::read_dir(workspace.root().join("examples/web"))? {
        files.push(entry?.path());
    }
    let site = workspace.target("web");
    fs::create_dir_all(&site)?;
    for file in files.iter().filter(|file| file.is_file()) {
        fs::copy(file, site.join(file.file_name().context("a file has no name")?))?;
    }
    Ok(site)
}

fn test(workspace: &Workspace, site: &Path, sources: &[PathBuf]) -> Result<()> {
    Command::new("npm")
        .current_dir(site)
        .args(["install", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"])
        .run()
        .context("the WebAssembly tests need Node.js 20 or later, with npm")?;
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
    match browser() {
        Some(browser) => node("page.test.js").env("CHROMIUM", browser).run()?,
        None => eprintln!(
            "SKIPPED: the web page's test; install Chromium, or give its path in CHROMIUM"
        ),
    }
    Ok(())
}

fn browser() -> Option<PathBuf> {
    env::var_os("CHROMIUM").map(PathBuf::from).or_else(|| {
        let path = env::var_os("PATH")?;
        let mut places = env::split_paths(&path).flat_map(|it| BROWSERS.map(|name| it.join(name)));
        places.find(|place| place.is_file())
    })
}
