//! Modules that were compiled on demand, kept under a digest of all that they depend on.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use sha2::{Digest, Sha256};
use yuree_core::Module;
use yuree_std::MappedFile;

use super::tools::{COMPILER, TFLITE_IMPORTER};
use super::{Backend, Format, Job, Tools};
use crate::failure::{Context, Failure};
use crate::output_file;

/// Past this, the modules that were used longest ago are removed.
const MAX_BYTES: u64 = 4 << 30;

/// The path of the job's module, which is compiled unless an earlier run has.
pub fn module(job: &Job<'_>, tools: &Tools) -> Result<PathBuf, Failure> {
    let folder = folder().ok_or("set YUREE_CACHE to one").context("there is no cache folder")?;
    let path = folder.join(format!("{}.vmfb", digest(job, tools)?));
    if MappedFile::open(&path).is_ok_and(|bytes| Module::parse(&bytes).is_ok()) {
        // A cache that is read-only still serves.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        return Ok(path);
    }
    let subject =
        format!("cannot write to {} (YUREE_CACHE names another folder)", folder.display());
    fs::create_dir_all(&folder).context(&subject)?;
    let module = job.run(tools)?;
    // Another run may be removing the same files.
    let _ = shrink(&folder, MAX_BYTES.saturating_sub(module.len() as u64));
    output_file::replace_with(&path, &module).context(subject)?;
    Ok(path)
}

fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("YUREE_CACHE").or_else(|| {
        let caches = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        Some(caches?.join("yuree"))
    })
}

fn digest(job: &Job<'_>, tools: &Tools) -> Result<String, Failure> {
    let mut digest = Sha256::new();
    let mut add = |part: &[u8]| {
        digest.update((part.len() as u64).to_le_bytes());
        digest.update(part);
    };
    let (flags, version) = (job.flags(Path::new("")), env!("CARGO_PKG_VERSION"));
    add(format!("{version} {flags:?} {:?}", job.shapes).as_bytes());
    add(&job.source.bytes);
    for file in job.source.weight_files() {
        add(&MappedFile::open(&file).context(file.display())?);
    }
    // The ONNX importer comes with the compiler.
    let format = job.source.format;
    for tool in [COMPILER].into_iter().chain((format == Format::Tflite).then_some(TFLITE_IMPORTER))
    {
        add(&tools.output(tools.command(tool).arg("--version"), format)?.stdout);
    }
    if job.targets.has(Backend::Cpu) {
        // Machines with different processors may share a home folder.
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let lists_features =
            |line: &&str| ["flags", "Features", "isa"].iter().any(|it| line.starts_with(it));
        add(processors.lines().find(lists_features).unwrap_or(env::consts::ARCH).as_bytes());
    }
    Ok(format!("{:x}", digest.finalize()))
}

/// Removes the oldest modules until the rest fit in `bytes`. Other files are not ours.
fn shrink(folder: &Path, bytes: u64) -> io::Result<()> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (path, metadata) = entry.and_then(|it| Ok((it.path(), it.metadata()?)))?;
        let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".vmfb"));
        if stem.is_some_and(|it| it.len() == 64 && it.bytes().all(|it| it.is_ascii_hexdigit())) {
            modules.push((Reverse(metadata.modified()?), metadata.len(), path));
        }
    }
    modules.sort();
    let mut total = 0;
    for (_, length, path) in modules {
        total += length;
        if total > bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[test]
fn the_oldest_modules_go_and_other_files_stay() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["mine", &"b".repeat(64), &"c".repeat(64), &"a".repeat(64)];
    let paths = names.map(|name| folder.path().join(format!("{name}.vmfb")));
    for (path, seconds) in paths.iter().zip(1..) {
        let file = File::create(path).unwrap();
        file.set_len(10).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(seconds))
            .unwrap();
    }
    shrink(folder.path(), 25).unwrap();
    assert_eq!(paths.map(|path| path.exists()), [true, false, true, true]);
}
