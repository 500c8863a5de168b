//! Keeps the static library from standing in for the application's C library.
//!
//! Rust puts its own `memcpy`, `sinf` and the like into a static library, as weak symbols. A linker
//! that meets the library before `-lm` takes those for the whole program.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fs_err as fs;
use object::read::archive::ArchiveFile;

use crate::cross::toolchain_program;
use crate::process::Run;

const PREFIX: &str = "yuree_";

/// Makes a copy of an ELF archive in which every C name that it defines starts with `yuree_`.
pub fn copy_with_own_names(archive: &Path) -> Result<PathBuf> {
    let folder = archive.with_file_name("renamed");
    fs::create_dir_all(&folder)?;
    let (list, copy) =
        (folder.join("names.txt"), folder.join(archive.file_name().unwrap_or_default()));
    let lines =
        foreign_names(archive)?.into_iter().map(|name| format!("{name} {PREFIX}own_{name}\n"));
    fs::write(&list, String::from_iter(lines))?;
    let mut objcopy = toolchain_program("rust-objcopy")?;
    objcopy.arg("--redefine-syms").args([&list, archive, &copy]).run()?;
    let left = foreign_names(&copy)?;
    ensure!(left.is_empty(), "{} still defines {left:?}", copy.display());
    Ok(copy)
}

/// The names in the archive's index that a C program could use, other than the interface's.
fn foreign_names(archive: &Path) -> Result<BTreeSet<String>> {
    let (bytes, mut names) = (fs::read(archive)?, BTreeSet::new());
    for symbol in ArchiveFile::parse(&*bytes)?.symbols()?.into_iter().flatten() {
        let name = str::from_utf8(symbol?.name())?;
        if !name.contains('.') && ![PREFIX, "_ZN", "_R"].iter().any(|it| name.starts_with(it)) {
            names.insert(name.into());
        }
    }
    Ok(names)
}
