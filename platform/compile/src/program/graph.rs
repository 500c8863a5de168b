//! A function as a list of layers over tensors, which are not yet placed in memory.

use std::ops::Range;
use std::sync::Arc;

use yuree_core::{ElementType, Quantisation};
use yuree_vmla::unstable::{Convolution, Scale, Sum};

use super::strided::Strided;

#[derive(Default)]
pub struct Graph {
    pub name: String,
    /// The length of each.
    pub tensors: Vec<usize>,
    pub nodes: Vec<Node>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub state: Vec<State>,
}

pub type TensorId = usize;

/// Bytes of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pub tensor: TensorId,
    pub start: usize,
    pub length: usize,
}

#[derive(Clone, PartialEq)]
pub enum Operand {
    Constant(Arc<[u8]>),
    Tensor(Slice),
}

pub struct Port {
    pub name: String,
    pub element: ElementType,
    pub dims: Vec<usize>,
    pub quantisation: Option<Quantisation>,
    pub slice: Slice,
}

/// A tensor that is kept from call to call.
pub struct State {
    pub tensor: TensorId,
    pub initial: Vec<u8>,
}

#[derive(Clone)]
pub enum Node {
    Strided(Strided),
    Convolution(Filters),
    Table { table: Arc<[u8]>, input: Slice, output: Slice },
    Sum { sum: Sum, inputs: [Slice; 2], output: Slice },
}

/// A convolution whose constants are not yet packed.
#[derive(Clone)]
pub struct Filters {
    pub layer: Convolution,
    pub filters: Vec<Filter>,
    pub input: Slice,
    pub output: Slice,
}

#[derive(Clone)]
pub struct Filter {
    pub bias: i32,
    pub weights: Vec<i8>,
    pub scale: Scale,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub slice: Slice,
    pub writes: bool,
}

impl Slice {
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.length
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.tensor == other.tensor
            && self.start.max(other.start) < self.range().end.min(other.range().end)
    }
}

impl Operand {
    pub fn slice(&self) -> Option<Slice> {
        match *self {
            Self::Tensor(slice) => Some(slice),
            Self::Constant(_) => None,
        }
    }

    pub fn constant(&self) -> Option<&Arc<[u8]>> {
        match self {
            Self::Constant(bytes) => Some(bytes),
            Self::Tensor(_) => None,
        }
    }
}

impl Node {
    pub fn accesses(&self) -> Vec<Access> {
        let simple = |inputs: &[Slice], slice| {
            let reads = inputs.iter().map(|&slice| Access { slice, writes: false });
            reads.chain([Access { slice, writes: true }]).collect()
        };
        match self {
            Self::Strided(layer) => (layer.views.iter().zip(&layer.operands))
                .filter_map(|(view, operand)| {
                    Some(Access { slice: operand.slice()?, writes: view.usage.writes() })
                })
                .collect(),
            Self::Convolution(Filters { input, output, .. })
            | Self::Table { input, output, .. } => simple(&[*input], *output),
            Self::Sum { inputs, output, .. } => simple(inputs, *output),
        }
    }

    /// Those of [`Node::accesses`], in the same order.
    pub fn slices_mut(&mut self) -> Vec<&mut Slice> {
        match self {
            Self::Strided(layer) => (layer.operands.iter_mut())
                .filter_map(|operand| match operand {
                    Operand::Tensor(slice) => Some(slice),
                    Operand::Constant(_) => None,
                })
                .collect(),
            Self::Convolution(Filters { input, output, .. })
            | Self::Table { input, output, .. } => {
                vec![input, output]
            }
            Self::Sum { inputs: [first, second], output, .. } => vec![first, second, output],
        }
    }
}

impl Graph {
    pub fn add_tensor(&mut self, length: usize) -> Slice {
        self.tensors.push(length);
        self.whole(self.tensors.len() - 1)
    }

    pub fn whole(&self, tensor: TensorId) -> Slice {
        Slice { tensor, start: 0, length: self.tensors[tensor] }
    }

    /// For each tensor, the nodes that touch it and how, in order.
    pub fn uses(&self) -> Vec<Vec<(usize, Access)>> {
        let mut uses = vec![Vec::new(); self.tensors.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            node.accesses()
                .into_iter()
                .for_each(|access| uses[access.slice.tensor].push((index, access)));
        }
        uses
    }

    pub fn is_input(&self, tensor: TensorId) -> bool {
        self.inputs.iter().any(|port| port.slice.tensor == tensor)
    }

    pub fn is_output(&self, tensor: TensorId) -> bool {
        self.outputs.iter().any(|port| port.slice.tensor == tensor)
    }

    pub fn is_state(&self, tensor: TensorId) -> bool {
        self.state.iter().any(|state| state.tensor == tensor)
    }

    /// Whether nothing but the nodes sees it.
    pub fn is_temporary(&self, tensor: TensorId) -> bool {
        !(self.is_input(tensor) || self.is_output(tensor) || self.is_state(tensor))
    }
}
