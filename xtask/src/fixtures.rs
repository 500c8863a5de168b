//! `cargo xtask fixtures`

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use walkdir::{DirEntry, WalkDir};

use crate::iree::{Tools, VMVX_FLAGS};
use crate::process::Run;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    /// A folder to search, or one source file [default: the whole checkout]
    path: Option<PathBuf>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let start = fs::canonicalize(options.path.as_deref().unwrap_or(workspace.root()))?;
    let mut sources = Vec::new();
    let walk = WalkDir::new(&start).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(is_project_file) {
        sources.extend(Some(entry?.into_path()).filter(|path| is_source(path)));
    }
    ensure!(
        !sources.is_empty(),
        "{} holds no fixtures/NAME.mlir or fixtures/NAME.vmasm",
        start.display()
    );

    let tools = Tools::install(workspace)?;
    for source in sources {
        eprintln!("Compiling {}", source.display());
        compile(&tools, &source)?;
    }
    Ok(())
}

fn is_project_file(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || (name != "target" && !name.starts_with('.'))
}

fn is_source(path: &Path) -> bool {
    let in_fixtures = path.parent().is_some_and(|folder| folder.ends_with("fixtures"));
    let extension = path.extension().and_then(OsStr::to_str);
    (in_fixtures && matches!(extension, Some("mlir" | "vmasm")))
        || path.ends_with("examples/digits/digits.mlir")
}

/// Works in the source's folder, because a module records the path that its compiler was given.
fn compile(tools: &Tools, source: &Path) -> Result<()> {
    let (folder, name) = source.parent().zip(source.file_name()).context("not a file")?;
    let module = Path::new(name).with_extension("vmfb");
    let mut command;
    if source.extension() == Some("mlir".as_ref()) {
        command = tools.command("iree-compile");
        let text = fs::read_to_string(source)?;
        if !extra_flags(&text).any(|flag| flag.starts_with("--iree-hal-target-device")) {
            command.args(VMVX_FLAGS);
        }
        command.args(extra_flags(&text)).arg("-o").arg(module);
    } else {
        command = tools.command("iree-as-module");
        command.arg(format!("--output={}", module.display()));
    }
    command.current_dir(folder).arg(name).run()
}

fn extra_flags(source: &str) -> impl Iterator<Item = &str> {
    let flags = source.lines().next().and_then(|line| line.strip_prefix("// flags:"));
    flags.unwrap_or_default().split_whitespace()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_come_from_the_first_line_only() {
        assert!(extra_flags("// flags: --a=1  --b\r\nfunc").eq(["--a=1", "--b"]));
        assert_eq!(extra_flags("// A comment.\n// flags: --a").count(), 0);
    }
}
