//! `cargo xtask docs`

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use walkdir::{DirEntry, WalkDir};
use yuree_compile::Backend;

use crate::iree::Tools;
use crate::markdown::Page;
use crate::process::Run;
use crate::workspace::Workspace;

/// The files that a page's commands find in their folder, under these same paths.
const SAMPLES: &str = "examples/digits";

#[derive(clap::Args)]
pub struct Options {
    /// The binary to check the commands with [default: build one]
    #[arg(long, value_name = "FILE")]
    yuree: Option<PathBuf>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    if options.yuree.is_none() {
        workspace.cargo("build").args(["--package=yuree-cli", "--target-dir=target"]).run()?;
    }
    let yuree = fs::canonicalize(options.yuree.clone().unwrap_or(workspace.target("debug/yuree")))?;
    let tools = Tools::install(workspace)?;

    let is_ours = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "node_modules")
    };
    let (mut pages, mut commands, mut problems) = (0, 0, 0);
    for entry in
        WalkDir::new(workspace.root()).sort_by_file_name().into_iter().filter_entry(is_ours)
    {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        let page = Page::read(&path)?;
        let folder = sample_folder(workspace)?;
        let shell = Shell { yuree: &yuree, tools: &tools, folder: folder.path() };
        shell.compile_listings(&page)?;
        let mut outcomes = Vec::from_iter(page.code("console").flat_map(|it| shell.replay(it)));
        outcomes.extend(page.code("sh").flat_map(|script| shell.check_flags(script)));
        (pages, commands) = (pages + 1, commands + outcomes.len());
        outcomes.extend(page.links.iter().map(|link| check_link(&page, link)));
        for problem in outcomes.into_iter().filter_map(Result::err) {
            eprintln!("{}: {problem:#}\n", path.strip_prefix(workspace.root())?.display());
            problems += 1;
        }
    }
    ensure!(problems == 0, "the docs are wrong in {problems} places");
    eprintln!("The {commands} commands and all links of {pages} pages are right.");
    Ok(())
}

fn sample_folder(workspace: &Workspace) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    fs::create_dir_all(folder.path().join(SAMPLES))?;
    for entry in fs::read_dir(workspace.root().join(SAMPLES))? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), folder.path().join(SAMPLES).join(entry.file_name()))?;
        }
    }
    Ok(folder)
}

fn check_link(page: &Page, link: &str) -> Result<()> {
    if link.contains("://") {
        return Ok(());
    }
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    ensure!(path.exists(), "the link {link} leads to no file");
    ensure!(
        anchor.is_empty() || Page::read(&path)?.anchors.iter().any(|it| it == anchor),
        "the link {link} leads to no heading"
    );
    Ok(())
}

struct Shell<'s> {
    yuree: &'s Path,
    tools: &'s Tools,
    folder: &'s Path,
}

impl Shell<'_> {
    /// Makes each `NAME.vmfb` that a transcript uses from the page's listing of `func.func @NAME`.
    fn compile_listings(&self, page: &Page) -> Result<()> {
        for listing in page.code("mlir") {
            let name = listing.strip_prefix("func.func @").and_then(|rest| rest.split('(').next());
            let Some(module) = name.map(|name| format!("{name}.vmfb")) else { continue };
            if page.code("console").any(|transcript| transcript.contains(&module)) {
                let source = self.folder.join("listing.mlir");
                fs::write(&source, listing)?;
                fs::copy(self.tools.module(&source, Backend::Vmla)?, self.folder.join(module))?;
            }
        }
        Ok(())
    }

    /// Runs a transcript of `yuree` commands, and compares what they print. Others are left alone.
    fn replay(&self, transcript: &str) -> Vec<Result<()>> {
        let transcript = format!("\n{}", transcript.replace("\\\n", " "));
        let steps = transcript.split("\n$ ").skip(1);
        let steps = Vec::from_iter(steps.map(|step| step.split_once('\n').unwrap_or((step, ""))));
        if !steps.iter().all(|(line, _)| line.starts_with("yuree ")) {
            return Vec::new();
        }
        let replay = |(line, shown): (&str, &str)| {
            let output = Command::new("sh")
                .args(["-c", &format!("yuree() {{ \"$0\" \"$@\"; }}; exec 2>&1; {line}")])
                .arg(self.yuree)
                .current_dir(self.folder)
                .env("YUREE_IREE_BIN", self.tools.bin())
                .env("YUREE_CACHE", self.folder.join("cache"))
                .output()?;
            let printed = String::from_utf8_lossy(&output.stdout);
            ensure!(matches(shown.trim(), printed.trim()), "`{line}` prints:\n{printed}");
            ensure!(
                output.status.success() != shown.contains("error: "),
                "`{line}`: {}",
                output.status
            );
            Ok(())
        };
        steps.into_iter().map(replay).collect()
    }

    /// Parses a script's `yuree` and `cargo xtask` lines, which are too slow to run or lack files.
    fn check_flags(&self, script: &str) -> Vec<Result<()>> {
        let check = |line: &str| {
            let words = shlex::split(line)?;
            let (program, words) = match &words[..] {
                [first, rest @ ..] if first == "yuree" => (self.yuree.into(), rest),
                [first, second, rest @ ..] if first == "cargo" && second == "xtask" => {
                    (env::current_exe().ok()?, rest)
                }
                _ => return None,
            };
            let words =
                words.iter().take_while(|word| !matches!(&word[..], "--" | ">" | "|" | "&&"));
            let words = words.filter(|word| !word.starts_with("--flagfile"));
            let outcome = Command::new(program).args(words).arg("--help").read();
            Some(outcome.map(drop).with_context(|| format!("`{line}` is refused")))
        };
        script.replace("\\\n", " ").lines().filter_map(check).collect()
    }
}

/// Whether `text` is `pattern`, in which `...` stands for anything.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return pattern == text };
    let (middle, end) = rest.rsplit_once("...").unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let mut parts = middle.split("...");
    inner.and_then(|it| parts.try_fold(it, |left, part| Some(left.split_once(part)?.1))).is_some()
}

#[test]
fn only_an_ellipsis_matches_other_text() {
    assert!(matches("a...c...e", "abcde") && matches("a\n...", "a\nb\nc") && matches("a", "a"));
    assert!(!matches("a", "ab") && !matches("a...d...c...", "abcd") && !matches("ab...bc", "abc"));
}
