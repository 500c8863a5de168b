//! The npm package, installed in an empty project.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::User;
use crate::library::JAVASCRIPT;
use crate::process::Run;
use crate::wasm::{browser, npm_install};

pub fn check(user: &User<'_>, outside: &Path) -> Result<()> {
    let mut pack = Command::new("npm");
    pack.current_dir(user.workspace.root().join(JAVASCRIPT)).args(["pack", "--loglevel=warn"]);
    let printed = pack.arg("--pack-destination").arg(outside).read()?;
    let archive = printed.lines().last().context("npm named no archive")?;

    user.start_project("platform/c/tests/npm", outside)?;
    for compiled in ["model.vmfb", "model.vmla"] {
        user.compile("model.tflite", &outside.join(compiled))?;
    }
    npm_install(outside, &[&format!("./{archive}")])?;
    Command::new(outside.join("node_modules/.bin/tsc"))
        .current_dir(outside)
        .args(["--strict", "--module", "nodenext", "--outDir", "built", "scores.ts"])
        .run()?;
    let node = |script: &str| {
        let mut node = Command::new("node");
        node.current_dir(outside).arg(script);
        node
    };
    user.check_scores("Node", "tflite", &node("in-node.js").read()?)?;
    let Some(browser) = browser("the npm package through Vite") else { return Ok(()) };
    let printed = node("in-browser.js").env("CHROMIUM", browser).read()?;
    user.check_scores("Chromium, through Vite", "tflite", &printed)
}
