//! A model file, what it takes and gives, and its import into MLIR.

mod onnx;
mod protobuf;
mod tflite;

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::{fmt, fs};

use yuree_core::{ElementClass, ElementType, Module};
use yuree_std::MappedFile;

use super::diagnosis::{self, between};
use super::shapes::Dims;
use super::tools::{ONNX_IMPORTER, TFLITE_IMPORTER, Tools, joined};
use crate::console::printable;
use crate::failure::{Context, Failure};

/// The copy of a TensorFlow Lite model whose shapes are fixed.
const FIXED_TFLITE: &str = "model.tflite";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Tflite,
    Onnx,
    /// Text or bytecode.
    Mlir,
}

impl Format {
    pub fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "tflite" => Some(Self::Tflite),
            "onnx" => Some(Self::Onnx),
            "mlir" | "mlirbc" => Some(Self::Mlir),
            _ => None,
        }
    }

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

    pub fn description(self) -> &'static str {
        match self {
            Self::Tflite => "a TensorFlow Lite model",
            Self::Onnx => "an ONNX model",
            Self::Mlir => "MLIR source",
        }
    }
}

pub struct Source {
    path: PathBuf,
    pub format: Format,
    pub bytes: MappedFile,
    pub interface: Interface,
}

/// What a model says of itself. For MLIR it is empty.
#[derive(Default)]
pub struct Interface {
    pub inputs: Vec<Input>,
    /// For each result, whether its elements are unsigned integers.
    pub unsigned_results: Vec<bool>,
    /// The files that hold its weights, relative to its folder.
    pub weight_files: BTreeSet<PathBuf>,
}

pub struct Input {
    pub name: String,
    pub dims: Vec<Dimension>,
    /// The element type, if it is an integer whose sign the compiler will forget.
    pub integer: Option<ElementType>,
}

pub enum Dimension {
    Fixed(u64),
    /// With its name, which may be empty.
    Dynamic(String),
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let name = path.display();
        let bytes = MappedFile::open(path).context(format_args!("cannot read the model {name}"))?;
        let refuse = |problem: &str| Failure::Error(format!("{name} {problem}"));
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

    pub fn name(&self) -> path::Display<'_> {
        self.path.display()
    }

    pub fn weight_files(&self) -> impl Iterator<Item = PathBuf> {
        self.interface.weight_files.iter().map(|file| self.path.with_file_name(file))
    }

    /// Gives the path of the model as MLIR, with its inputs in `shapes`.
    pub fn import(
        &self,
        shapes: &[Dims],
        tools: &Tools,
        folder: &Path,
    ) -> Result<PathBuf, Failure> {
        let write = |name, bytes: Option<&[u8]>| {
            let path = folder.join(name);
            let bytes = bytes.ok_or_else(|| damaged(&self.path, self.format))?;
            fs::write(&path, bytes).context(path.display()).map(|()| path)
        };
        let activity = format!("Importing {}", self.name());
        let program;
        let outcome = match self.format {
            Format::Mlir => {
                return match self.bytes.strip_prefix("\u{feff}".as_bytes()) {
                    None if self.path.is_file() => Ok(self.path.clone()),
                    text => write("model.mlir", text.or(Some(&self.bytes))),
                };
            }
            Format::Tflite => {
                let fixed = tflite::with_shapes(&self.bytes, shapes);
                // The importer's text does not parse in IREE 3.14.
                program = folder.join("model.mlirbc");
                let mut command = tools.command(TFLITE_IMPORTER);
                command.arg(write(FIXED_TFLITE, fixed.as_deref())?).args(["--bytecode", "-o"]);
                tools.run(&activity, command.arg(&program), self.format)?
            }
            Format::Onnx => {
                let fixed = onnx::with_shapes(&self.bytes, shapes);
                program = folder.join("model.mlir");
                let mut command = tools.command(ONNX_IMPORTER);
                command.arg(write("model.onnx", fixed.as_deref())?).arg("-o").arg(&program);
                command.arg(joined("--data-dir=", &self.path.with_file_name(".")));
                command.args(["--opset-version", onnx::LEAST_OPSET]);
                tools.run(&activity, &mut command, self.format)?
            }
        };
        outcome.map(|()| program).map_err(|log| diagnosis::of_importer(self, &log))
    }

    /// What the TensorFlow Lite importer passed through in silence, and the compiler crashes on.
    pub fn unconverted_operations(&self, tools: &Tools, folder: &Path) -> BTreeSet<String> {
        if self.format != Format::Tflite {
            return BTreeSet::new();
        }
        let mut command = tools.command(TFLITE_IMPORTER);
        let output =
            tools.output(command.arg(folder.join(FIXED_TFLITE)).arg("--text"), self.format);
        let text = output.map(|output| output.stdout).unwrap_or_default();
        let unconverted = |line: &str| {
            let operation = line.split_once(" = ")?.1.trim_start_matches('"');
            match operation.split(['"', ' ', '(']).next()? {
                "tosa.custom" => between(line, "operator_name = \"", "\"").map(String::from),
                "tfl.no_value" => None,
                name => Some(name.strip_prefix("tfl.")?.to_uppercase()),
            }
        };
        String::from_utf8_lossy(&text).lines().filter_map(unconverted).collect()
    }
}

fn damaged(path: &Path, format: Format) -> Failure {
    Failure::Error(format!(
        "{} is damaged or cut short, or is not {}: export or download it again",
        path.display(),
        format.description()
    ))
}

impl Input {
    pub fn is_dynamic(&self) -> bool {
        self.dims.iter().any(|dimension| matches!(dimension, Dimension::Dynamic(_)))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dims = self.dims.iter().map(|dimension| match dimension {
            Dimension::Fixed(size) => size.to_string(),
            dynamic => dynamic.label().unwrap_or("?").into(),
        });
        let text = format!("{}[{}]", self.name, Vec::from_iter(dims).join(", "));
        formatter.write_str(&printable(&text))
    }
}

impl Dimension {
    pub fn label(&self) -> Option<&str> {
        match self {
            Self::Dynamic(name) if !name.is_empty() => Some(name),
            _ => None,
        }
    }
}

fn is_unsigned(element: ElementType) -> bool {
    element.class() == ElementClass::Unsigned
}
