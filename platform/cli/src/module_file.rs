//! The module named on the command line.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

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
        let (path, imported) = paths(flags)?;
        let read = |path: &PathBuf| Self::read(path, flags.module_mode);
        let parameters = flags.parameters.iter().map(|flag| open_parameters(flag));
        Ok(Self {
            imported: imported.iter().map(read).collect::<Result<_, _>>()?,
            parameters: parameters.collect::<Result<_, _>>()?,
            ..read(path)?
        })
    }

    fn read(path: &Path, mode: ModuleMode) -> Result<Self, Failure> {
        let bytes = match mode {
            _ if path == Path::new("-") => MappedFile::read(io::stdin().lock()),
            ModuleMode::Preload => File::open(path).and_then(MappedFile::read),
            ModuleMode::Mmap => MappedFile::open(path),
        };
        let bytes = bytes.context(format_args!("cannot read the module {}", path.display()))?;
        Ok(Self { path: path.into(), bytes, imported: Vec::new(), parameters: Vec::new() })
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
            Failure::Error(match recognise(&self.path, &self.bytes) {
                Some((kind, advice)) => {
                    format!("{} is {kind}, not a compiled module: {advice}", self.name())
                }
                None => format!("{}: {error}", self.name()),
            })
        })
    }
}

/// The module to call, and those before it.
fn paths(flags: &ModuleFlags) -> Result<(&PathBuf, &[PathBuf]), Failure> {
    match (flags.module.split_last(), &flags.path) {
        (Some(paths), None) => Ok(paths),
        (None, Some(path)) => Ok((path, &[])),
        (None, None) => Err(Failure::Usage(
            "no module is given: name a .vmfb file, or - for standard input".into(),
        )),
        (Some(_), Some(stray)) => Err(Failure::Usage(format!(
            "`{}` is unexpected, because --module names the module: \
             put quotes around a value that has spaces",
            stray.display()
        ))),
    }
}

/// `flag` is `FILE` or `SCOPE=FILE`. A path may itself hold `=`.
fn open_parameters(flag: &str) -> Result<Parameters, Failure> {
    let scoped = flag.split_once('=').filter(|_| !Path::new(flag).exists());
    let (scope, path) = scoped.unwrap_or(("", flag));
    Parameters::open(scope, path).context(format_args!("cannot read the parameters {path}"))
}

const COMPILE: &str = "iree-compile FILE --iree-hal-target-device=local --iree-hal-local-target-device-backends=vmvx -o model.vmfb";

/// What a file that is no module seems to be, and what to do about it.
fn recognise(path: &Path, bytes: &[u8]) -> Option<(&'static str, String)> {
    let import =
        |command| format!("import it with `{command}`, then compile the result with `{COMPILE}`");
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let is_mlir_text = !head.contains('\0')
        && ["func.func", "util.func", "module {", "module @", "module attributes"]
            .iter()
            .any(|word| head.contains(word));
    // A protobuf that opens with a small IR version, and then a producer, a domain or a graph.
    let is_onnx = matches!(bytes, [0x08, 1..=32, 0x12 | 0x22 | 0x3a, ..]);

    Some(if bytes.is_empty() {
        ("empty", "check that the compiler succeeded".into())
    } else if head.starts_with("version https://git-lfs") {
        ("a Git LFS pointer", "fetch the file with `git lfs pull`".into())
    } else if npy::is_npy(bytes) {
        ("a NumPy array", "pass it as --input=@FILE".into())
    } else if bytes.get(4..8) == Some(b"TFL3") || extension == "tflite" {
        (
            "a TensorFlow Lite model",
            import("tosa-converter-for-tflite FILE --bytecode -o model.mlirbc"),
        )
    } else if is_onnx || extension == "onnx" {
        ("an ONNX model", import("iree-import-onnx FILE -o model.mlir"))
    } else if bytes.starts_with(b"ML\xefR")
        || is_mlir_text
        || extension == "mlir"
        || extension == "mlirbc"
    {
        ("MLIR source", format!("compile it with `{COMPILE}`"))
    } else {
        return None;
    })
}
