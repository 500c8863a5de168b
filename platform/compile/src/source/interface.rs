//! What a model says of itself.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use yuree_core::ElementType;

use crate::error::printable;

/// For MLIR it is empty.
#[derive(Default)]
pub struct Interface {
    pub functions: Vec<Function>,
    /// The files that hold its weights, relative to its folder.
    pub weight_files: BTreeSet<PathBuf>,
}

/// A graph that can be called.
#[derive(Clone, Debug)]
pub struct Function {
    /// `main`, the key of one of several signatures, or the name of an ONNX graph.
    pub name: String,
    /// In the order that the module takes them.
    pub inputs: Vec<Port>,
    /// In the order that the module gives them.
    pub results: Vec<Port>,
}

/// An input or a result.
#[derive(Clone, Debug)]
pub struct Port {
    /// Its name in the signature, or else that of its tensor.
    pub name: String,
    /// The name of its tensor.
    pub tensor: String,
    /// Its shape.
    pub dims: Vec<Dimension>,
    /// False if the model does not say how many dimensions it has, which leaves `dims` empty.
    pub has_rank: bool,
    /// `None` for what is no tensor of numbers.
    pub element: Option<ElementType>,
    /// Its scale and zero point, if it has one of each.
    pub quantisation: Option<(f32, i32)>,
}

/// One size of a shape.
#[derive(Clone, Debug, PartialEq)]
pub enum Dimension {
    /// The same in every call.
    Fixed(u64),
    /// With its name, which may be empty.
    Dynamic(String),
}

impl Port {
    /// Whether either of its names is `name`.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.tensor == name
    }

    /// Whether any of its sizes is.
    pub fn is_dynamic(&self) -> bool {
        !self.has_rank
            || self.dims.iter().any(|dimension| matches!(dimension, Dimension::Dynamic(_)))
    }
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dims = self.dims.iter().map(|dimension| match dimension {
            Dimension::Fixed(size) => size.to_string(),
            dynamic => dynamic.label().unwrap_or("?").into(),
        });
        let dims = if self.has_rank { Vec::from_iter(dims).join(", ") } else { "...".into() };
        let text = format!("{}[{dims}]", self.name);
        formatter.write_str(&printable(&text))
    }
}

impl Dimension {
    /// The name that it shares with the dimensions that must have its size.
    pub fn label(&self) -> Option<&str> {
        match self {
            Self::Dynamic(name) if !matches!(name.as_str(), "" | "?") => Some(name),
            _ => None,
        }
    }
}
