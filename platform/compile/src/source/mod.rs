//! A model file: reading it, and rewriting it for its importer.

mod interface;
mod onnx;
mod protobuf;
mod tflite;

use std::borrow::Cow;
use std::fs;
use std::path::{self, Path, PathBuf};

use serde::Serialize;
use yuree_core::Module;
use yuree_std::MappedFile;

use crate::error::{Context, printable};
use crate::{Error, Shapes};
use interface::Interface;
pub use interface::{Dimension, Function, Port};

/// The kinds of model file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// TensorFlow Lite.
    Tflite,
    /// ONNX.
    Onnx,
    /// MLIR, as text or bytecode.
    Mlir,
}

impl Format {
    /// The format that the file's extension stands for.
    pub fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "tflite" => Some(Self::Tflite),
            "onnx" => Some(Self::Onnx),
            "mlir" | "mlirbc" => Some(Self::Mlir),
            _ => None,
        }
    }

    /// The format that a file's first bytes show.
    pub fn of_contents(bytes: &[u8]) -> Option<Self> {
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
        let words = ["func.func", "util.func", "module {", "module @", "module attributes"];
        match bytes {
            [_, _, _, _, b'T', b'F', b'L', b'3', ..] => Some(Self::Tflite),
            // A protobuf that opens with a small IR version, then a producer, a domain or a graph.
            [0x08, 1..=32, 0x12 | 0x22 | 0x3a, ..] => Some(Self::Onnx),
            [b'M', b'L', 0xef, b'R', ..] => Some(Self::Mlir),
            _ if !head.contains('\0') && words.iter().any(|it| head.contains(it)) => {
                Some(Self::Mlir)
            }
            _ => None,
        }
    }

    pub(crate) fn file_name(self) -> &'static str {
        ["model.tflite", "model.onnx", "model.mlir"][self as usize]
    }

    /// What to call such a file in a sentence.
    pub fn description(self) -> &'static str {
        match self {
            Self::Tflite => "a TensorFlow Lite model",
            Self::Onnx => "an ONNX model",
            Self::Mlir => "MLIR source",
        }
    }
}

/// A model that has been read.
pub struct Source {
    path: PathBuf,
    format: Format,
    bytes: Vec<u8>,
    interface: Interface,
}

impl Source {
    /// Reads the model in a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = MappedFile::open(path)
            .context(format_args!("cannot read the model {}", path.display()))?;
        Self::from_bytes(path, bytes.to_vec())
    }

    /// Reads a model in memory. `path` names it in messages, and any weight files are beside it.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: Vec<u8>) -> Result<Self, Error> {
        let path = path.as_ref();
        let refuse = |problem: &str| Error::Refused(format!("{} {problem}", path.display()));
        if bytes.is_empty() {
            return Err(refuse("is empty: export or download it again"));
        } else if bytes.starts_with(b"version https://git-lfs") {
            return Err(refuse("is a Git LFS pointer: fetch the file with `git lfs pull`"));
        } else if Module::parse(&bytes).is_ok() {
            return Err(refuse("is a compiled module already: name it NAME.vmfb, and run it"));
        }
        let format = Format::of_contents(&bytes).or(Format::of_name(path)).ok_or_else(|| {
            refuse("is not a .tflite, .onnx, .mlir or .mlirbc file: export the model as one")
        })?;
        let interface = match format {
            Format::Tflite => tflite::interface(&bytes),
            Format::Onnx => onnx::interface(&bytes),
            Format::Mlir => Some(Interface::default()),
        };
        let interface = interface.ok_or_else(|| damaged(path, format))?;
        let source = Self { path: path.into(), format, bytes, interface };
        if let Some(missing) = source.weight_files().find(|file| !file.is_file()) {
            let missing = printable(&missing.to_string_lossy());
            return Err(refuse(&format!("keeps its weights in {missing}: put that file there")));
        }
        Ok(source)
    }

    /// Its path, for messages.
    pub fn name(&self) -> path::Display<'_> {
        self.path.display()
    }

    /// The kind of file that it is.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What can be called: an ONNX model's graph, or a TensorFlow Lite model's signatures. MLIR
    /// lists none.
    pub fn functions(&self) -> &[Function] {
        &self.interface.functions
    }

    /// Where the function called `name` is among them. A sole function goes by any name.
    pub fn function_index(&self, name: Option<&str>) -> Option<usize> {
        match self.functions() {
            [_] => Some(0),
            all => all.iter().position(|function| Some(function.name.as_str()) == name),
        }
    }

    /// The inputs of all its functions.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Port> {
        self.functions().iter().flat_map(|function| &function.inputs)
    }

    pub(crate) fn file_name(&self) -> Option<Cow<'_, str>> {
        self.path.file_name().map(|name| name.to_string_lossy())
    }

    /// The folder that its weight files are relative to.
    pub(crate) fn folder(&self) -> PathBuf {
        self.path.with_file_name(".")
    }

    pub(crate) fn weight_files(&self) -> impl Iterator<Item = PathBuf> {
        self.interface.weight_files.iter().map(|file| self.path.with_file_name(file))
    }

    /// A file that holds the model as it was read, beside its weights. It may be made in `folder`.
    pub(crate) fn original(&self, folder: &Path) -> Result<PathBuf, Error> {
        if self.weight_files().next().is_some() {
            return Ok(self.path.clone());
        }
        let path = folder.join(self.format.file_name());
        fs::write(&path, &self.bytes).context(path.display()).map(|()| path)
    }

    /// The model as its importer needs it, with its inputs in `shapes`.
    pub(crate) fn rewrite(&self, shapes: &Shapes) -> Result<Cow<'_, [u8]>, Error> {
        let bytes = &self.bytes[..];
        let rewritten = match self.format {
            Format::Mlir => Some(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).into()),
            Format::Tflite => Some(bytes.into()),
            Format::Onnx => onnx::with_shapes(bytes, shapes).map(Cow::from),
        };
        rewritten.ok_or_else(|| damaged(&self.path, self.format))
    }
}

fn damaged(path: &Path, format: Format) -> Error {
    Error::Refused(format!(
        "{} is damaged or cut short, or is not {}: export or download it again",
        path.display(),
        format.description()
    ))
}
