//! Modules that have been compiled, kept under a digest of all that they depend on.

use std::cmp::Reverse;
use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::Builder;

use crate::error::Context;
use crate::worker::PYTHON;
use crate::{Backend, Compiler, Error, Job, description, diagnosis};

/// Past this, the modules that were used longest ago are removed.
const MAX_BYTES: u64 = 4 << 30;

/// How the name of a file starts until it is complete.
const PARTIAL: &str = ".yuree-partial-";
/// By then, the process that was writing such a file is dead.
const ABANDONED: Duration = Duration::from_secs(3600);

/// Beside each module is its digest, which tells a damaged one.
const CHECKSUM: &str = "sha256";

/// A folder of modules, which any number of processes may share.
pub struct Cache {
    folder: PathBuf,
}

/// The place of one job's module in a [`Cache`].
pub struct Entry {
    path: PathBuf,
}

impl Cache {
    /// A cache in `folder`, which is made when it is needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The cache in `YUREE_CACHE`, `$XDG_CACHE_HOME/yuree` or `~/.cache/yuree`.
    pub fn of_user() -> Result<Self, Error> {
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let folder = variable("YUREE_CACHE").or_else(|| {
            let home = || Some(env::home_dir()?.join(".cache"));
            Some(variable("XDG_CACHE_HOME").or_else(home)?.join("yuree"))
        });
        folder.map(Self::new).ok_or("set YUREE_CACHE to one").context("there is no cache folder")
    }

    /// The path of the job's module, which is compiled unless it has been before. Static kernels
    /// and external weights are not kept.
    pub fn module(&self, compiler: &Compiler, job: &Job<'_>) -> Result<PathBuf, Error> {
        let entry = self.entry(compiler, job)?;
        if !entry.is_filled() {
            entry.fill(&compiler.compile(job)?.module)?;
        }
        Ok(entry.path)
    }

    /// Where the job's module is or will be, for a caller that checks it before it is kept.
    pub fn entry(&self, compiler: &Compiler, job: &Job<'_>) -> Result<Entry, Error> {
        Ok(Entry { path: self.folder.join(format!("{}.vmfb", digest(compiler, job)?)) })
    }
}

impl Entry {
    /// The module's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the module is there and undamaged. If so, it counts as used.
    pub fn is_filled(&self) -> bool {
        let checksums = checksum(&self.path).ok().zip(fs::read(self.checksum_path()).ok());
        let is_filled = checksums.is_some_and(|(found, stored)| found == stored);
        if is_filled {
            // A cache that is read-only still serves.
            let _ = File::open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        is_filled
    }

    /// Keeps `module`, and makes room for it.
    pub fn fill(&self, module: &[u8]) -> Result<(), Error> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let replace = |path: &Path, bytes: &[u8]| {
            let mut file =
                Builder::new().prefix(PARTIAL).make_in(folder, |it| File::create_new(it))?;
            file.write_all(bytes)?;
            file.persist(path).map(drop).map_err(io::Error::from)
        };
        // Another run may be removing the same files.
        let _ = shrink(folder, MAX_BYTES.saturating_sub(module.len() as u64));
        fs::create_dir_all(folder)
            .and_then(|()| replace(&self.checksum_path(), &Sha256::digest(module)))
            .and_then(|()| replace(&self.path, module))
            .context(format_args!(
                "cannot write to {} (YUREE_CACHE names another folder)",
                folder.display()
            ))
    }

    fn checksum_path(&self) -> PathBuf {
        self.path.with_extension(CHECKSUM)
    }
}

fn checksum(path: &Path) -> io::Result<Vec<u8>> {
    let mut digest = Sha256::new();
    io::copy(&mut File::open(path)?, &mut digest)?;
    Ok(digest.finalize().to_vec())
}

fn digest(compiler: &Compiler, job: &Job<'_>) -> Result<String, Error> {
    let mut digest = Sha256::new();
    let mut add = |part: &[u8]| {
        digest.update((part.len() as u64).to_le_bytes());
        digest.update(part);
    };
    let (flags, version) = (job.compiler_flags(Path::new("")), env!("CARGO_PKG_VERSION"));
    let model = description::of_job(job);
    add(format!("{version} {flags:?} {:?} {model}", job.recipe).as_bytes());
    add(job.recorded_name().unwrap_or_default().as_bytes());
    add(&job.source.rewrite(&job.shapes)?);
    for file in job.source.weight_files() {
        add(&checksum(&file).context(file.display())?);
    }
    let mut folders = vec![&PYTHON];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        let is_script = |path: &Path| path.extension().is_some_and(|it| it == "py");
        folder.files().filter(|file| is_script(file.path())).for_each(|it| add(it.contents()));
    }
    let versions = compiler.request::<String>(job.source.format(), &json!({"name": "versions"}))?;
    add(versions.map_err(|log| diagnosis::of_importer(job.source, &log))?.as_bytes());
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
        let is_partial =
            path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(PARTIAL));
        if is_partial && metadata.modified()?.elapsed().is_ok_and(|age| age > ABANDONED) {
            fs::remove_file(&path)?;
        }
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
            fs::remove_file(&path)?;
            let _ = fs::remove_file(path.with_extension(CHECKSUM));
        }
    }
    Ok(())
}

#[test]
fn the_oldest_modules_and_abandoned_files_go_and_other_files_stay() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["mine", &"b".repeat(64), &"c".repeat(64), &"a".repeat(64), PARTIAL];
    let paths = names.map(|name| folder.path().join(format!("{name}.vmfb")));
    for (path, seconds) in paths.iter().zip(1..) {
        let file = File::create(path).unwrap();
        file.set_len(10).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
    }
    shrink(folder.path(), 25).unwrap();
    assert_eq!(paths.map(|path| path.exists()), [true, false, true, true, false]);
}
