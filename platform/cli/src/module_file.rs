//! The module or program named on the command line.

use std::io;
use std::path::{Path, PathBuf};

use yuree_compile::Format;
use yuree_core::{Error, Module};
use yuree_std::{MappedFile, Parameters, npy, start_of_large_file};

use crate::failure::{Context, Failure};
use crate::flags::{FileMode, ModuleFlags};

/// A build without vmla must know a program too, to say why it cannot run it.
pub const PROGRAM_MAGIC: &[u8] = b"VMLA";

pub struct ModuleFile {
    path: PathBuf,
    bytes: MappedFile,
    /// The modules that are loaded before this one.
    pub imported: Vec<ModuleFile>,
    pub parameters: Vec<Parameters>,
    parameter_paths: Vec<PathBuf>,
}

impl ModuleFile {
    pub fn open(flags: &ModuleFlags) -> Result<Self, Failure> {
        let (path, imported) = flags.paths()?;
        let read = |path: &PathBuf| Self::read(path, flags);
        let imported = imported.iter().map(read).collect::<Result<_, _>>()?;
        let parameters = flags.parameters.iter().map(|flag| split_scope(flag));
        Self { imported, ..read(path)? }.with_parameters(parameters, flags.parameter_mode)
    }

    /// A module that imports from no other.
    pub fn at(path: &Path, parameters: &[String]) -> Result<Self, Failure> {
        let parameters = parameters.iter().map(|flag| split_scope(flag));
        Self::new(path, preload(path))?.with_parameters(parameters, FileMode::Preload)
    }

    /// A module that is in no file yet.
    pub fn in_memory(name: &str, module: &[u8], weights: Option<&Path>) -> Result<Self, Failure> {
        Self::new(Path::new(name), MappedFile::read(module))?
            .with_parameters(weights.map(|path| ("", path)), FileMode::Preload)
    }

    fn read(path: &Path, flags: &ModuleFlags) -> Result<Self, Failure> {
        let file = flags.compiled.get(path).map_or(path, PathBuf::as_path);
        let bytes = match flags.module_mode {
            _ if path == Path::new("-") => MappedFile::read(io::stdin().lock()),
            FileMode::Preload => preload(file),
            FileMode::Mmap => map(file),
        };
        Self::new(path, bytes)
    }

    fn new(path: &Path, bytes: io::Result<MappedFile>) -> Result<Self, Failure> {
        let bytes = bytes.context(format_args!("cannot read the module {}", path.display()))?;
        let (imported, parameters, parameter_paths) = Default::default();
        Ok(Self { path: path.into(), bytes, imported, parameters, parameter_paths })
    }

    fn with_parameters<'p>(
        mut self,
        files: impl IntoIterator<Item = (&'p str, &'p Path)>,
        mode: FileMode,
    ) -> Result<Self, Failure> {
        for (scope, path) in files {
            let subject = format!("cannot read the parameters {}", path.display());
            let parameters = match mode {
                FileMode::Preload => Parameters::open(scope, path),
                FileMode::Mmap => Parameters::new(scope, map(path).context(&subject)?),
            };
            self.parameters.push(parameters.context(subject)?);
            self.parameter_paths.push(path.into());
        }
        Ok(self)
    }

    /// The files of all modules and parameters.
    pub fn paths(&self) -> Vec<&Path> {
        let modules = self.in_load_order().map(|module| &module.path);
        modules.chain(&self.parameter_paths).map(PathBuf::as_path).collect()
    }

    /// The modules that this one imports from, and then itself.
    pub fn in_load_order(&self) -> impl Iterator<Item = &Self> {
        self.imported.iter().chain([self])
    }

    pub fn name(&self) -> String {
        if self.path == Path::new("-") {
            "standard input".into()
        } else {
            self.path.display().to_string()
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_program(&self) -> bool {
        self.bytes.starts_with(PROGRAM_MAGIC)
    }

    pub fn parse(&self) -> Result<Module<'_>, Failure> {
        Module::parse(&self.bytes).map_err(|error| {
            Failure::Error(match recognise(&self.bytes) {
                Some((kind, advice)) => {
                    format!("{} is {kind}, not a compiled module: {advice}", self.name())
                }
                None => format!("{}: {error}", self.name()),
            })
        })
    }
}

/// The start of a large file is enough to say that it is no module.
fn preload(path: &Path) -> io::Result<MappedFile> {
    match start_of_large_file(path)? {
        Some(start)
            if !start.starts_with(PROGRAM_MAGIC)
                && matches!(Module::parse(&start), Err(Error::NotAModule)) =>
        {
            MappedFile::read(&start[..])
        }
        _ => MappedFile::open(path),
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> io::Result<MappedFile> {
    // SAFETY: the flag that asks for this is the user's word that the file stays as it is.
    unsafe { MappedFile::map(path) }
}

/// `flag` is `FILE` or `SCOPE=FILE`. A path may itself hold `=`.
fn split_scope(flag: &str) -> (&str, &Path) {
    let scoped = flag.split_once('=').filter(|_| !Path::new(flag).exists());
    let (scope, path) = scoped.unwrap_or(("", flag));
    (scope, Path::new(path))
}

/// What a file that is no module seems to be, and what to do about it.
fn recognise(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    Some(match bytes {
        [] => ("empty", "check that the compiler succeeded"),
        _ if bytes.starts_with(b"version https://git-lfs") => {
            ("a Git LFS pointer", "fetch the file with `git lfs pull`")
        }
        _ if bytes.starts_with(PROGRAM_MAGIC) => (
            "a .vmla program",
            "use it with `run`, `bench`, `inspect` or `verify`, in a build that has vmla",
        ),
        _ if npy::is_npy(bytes) => ("a NumPy array", "pass it as --input=@FILE"),
        _ if bytes.starts_with(b"IRPA") || bytes.starts_with(b"GGUF") => {
            ("a file of weights", "pass it as --parameters=FILE")
        }
        _ => (
            Format::of_contents(bytes)?.description(),
            "make one with `yuree compile FILE -o model.vmfb`",
        ),
    })
}
