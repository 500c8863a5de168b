//! The module named on the command line.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use yuree_compile::Format;
use yuree_core::Module;
use yuree_std::{MappedFile, Parameters, npy};

use crate::failure::{Context, Failure};
use crate::flags::{ModuleFlags, ModuleMode};

pub struct ModuleFile {
    path: PathBuf,
    bytes: MappedFile,
    /// The modules that are loaded before this one.
    pub imported: Vec<ModuleFile>,
    pub parameters: Vec<Parameters>,
}

impl ModuleFile {
    pub fn open(flags: &ModuleFlags) -> Result<Self, Failure> {
        let (path, imported) = flags.paths()?;
        let read = |path: &PathBuf| Self::read(path, flags);
        let parameters = flags.parameters.iter().map(|flag| open_parameters(flag));
        Ok(Self {
            imported: imported.iter().map(read).collect::<Result<_, _>>()?,
            parameters: parameters.collect::<Result<_, _>>()?,
            ..read(path)?
        })
    }

    /// A module that imports from no other.
    pub fn at(path: &Path, parameters: &[String]) -> Result<Self, Failure> {
        let bytes = File::open(path).and_then(MappedFile::read);
        let bytes = bytes.context(format_args!("cannot read the module {}", path.display()))?;
        let parameters = parameters.iter().map(|flag| open_parameters(flag));
        let parameters = parameters.collect::<Result<_, _>>()?;
        Ok(Self { path: path.into(), bytes, imported: Vec::new(), parameters })
    }

    /// A module that is in no file yet.
    pub fn in_memory(name: &str, module: &[u8], weights: Option<&Path>) -> Result<Self, Failure> {
        let bytes = MappedFile::read(module).context(name)?;
        let parameters = weights.iter().map(|path| open_parameters(&path.to_string_lossy()));
        let parameters = parameters.collect::<Result<_, _>>()?;
        Ok(Self { path: name.into(), bytes, imported: Vec::new(), parameters })
    }

    fn read(path: &Path, flags: &ModuleFlags) -> Result<Self, Failure> {
        let file = flags.compiled.get(path).map_or(path, PathBuf::as_path);
        let bytes = match flags.module_mode {
            _ if path == Path::new("-") => MappedFile::read(io::stdin().lock()),
            ModuleMode::Preload => File::open(file).and_then(MappedFile::read),
            ModuleMode::Mmap => MappedFile::open(file),
        };
        let bytes = bytes.context(format_args!("cannot read the module {}", path.display()))?;
        Ok(Self { path: path.into(), bytes, imported: Vec::new(), parameters: Vec::new() })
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

/// `flag` is `FILE` or `SCOPE=FILE`. A path may itself hold `=`.
fn open_parameters(flag: &str) -> Result<Parameters, Failure> {
    let scoped = flag.split_once('=').filter(|_| !Path::new(flag).exists());
    let (scope, path) = scoped.unwrap_or(("", flag));
    Parameters::open(scope, path).context(format_args!("cannot read the parameters {path}"))
}

/// What a file that is no module seems to be, and what to do about it.
fn recognise(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    Some(match bytes {
        [] => ("empty", "check that the compiler succeeded"),
        _ if bytes.starts_with(b"version https://git-lfs") => {
            ("a Git LFS pointer", "fetch the file with `git lfs pull`")
        }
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
