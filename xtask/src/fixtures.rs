//! `cargo xtask fixtures`

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fs_err as fs;
use walkdir::{DirEntry, WalkDir};
use yuree_compile::Backend;

use crate::build::{YureeOption, make_program};
use crate::iree::Tools;
use crate::process::Run;
use crate::workspace::Workspace;

const DIGITS: &str = "examples/digits/digits.mlir";

#[derive(clap::Args)]
pub struct Options {
    /// A folder to search, or one source file [default: the whole checkout]
    path: Option<PathBuf>,
    #[command(flatten)]
    yuree: YureeOption,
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
        compile(&tools, &source)?;
        for (function, program) in programs_of(&source)? {
            let yuree = options.yuree.find(workspace)?;
            make_program(&yuree, &source.with_extension("vmfb"), function.as_deref(), &program)?;
        }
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
    (in_fixtures && matches!(extension, Some("mlir" | "vmasm"))) || path.ends_with(DIGITS)
}

/// Fixtures test the runtime, so they are what a plain `iree-compile` makes.
fn compile(tools: &Tools, source: &Path) -> Result<()> {
    let module = source.with_extension("vmfb");
    if source.extension() != Some("mlir".as_ref()) {
        return tools.assemble(source, &module).run();
    }
    let text = fs::read_to_string(source)?;
    let flags = Vec::from_iter(extra_flags(&text));
    let names_device = flags.iter().any(|flag| flag.starts_with("--iree-hal-target-device"));
    let made = tools.plain_module(source, (!names_device).then_some(Backend::Vmla), &flags)?;
    Ok(fs::write(module, fs::read(made)?)?)
}

/// The function and the file of each program that is made from the source's module.
fn programs_of(source: &Path) -> Result<Vec<(Option<String>, PathBuf)>> {
    if source.ends_with(DIGITS) {
        return Ok(vec![(None, source.with_extension("vmla"))]);
    }
    let text = fs::read_to_string(source)?;
    let names = text.lines().next().and_then(|line| line.strip_prefix("// programs:"));
    let program = |name: &str| (Some(name.into()), source.with_extension(format!("{name}.vmla")));
    Ok(names.unwrap_or_default().split_whitespace().map(program).collect())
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
