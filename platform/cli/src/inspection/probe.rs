//! Finds the tensors that a function takes, which a module need not record, by calling it.
//!
//! A function checks its inputs first, and the error says what it expected. Each unknown input is a
//! placeholder with an element type of its own, so the error also says which input it means. A
//! placeholder's sizes are 0, so a dynamic size comes back as 0.

use yuree_core::{ElementType, Error, Shape, TensorType, ValueType, limits};
use yuree_std::{HostTensor, HostValue};

use crate::invocation::Function;
use crate::session::Session;

/// Enough to get past the checks of the longest signature.
const FUEL: u64 = 100_000;

pub enum Input {
    Number(ValueType),
    Tensor(TensorType),
    /// A buffer, a list, or a tensor of any type.
    Unknown,
}

impl Input {
    /// The input as MLIR writes its type.
    pub fn type_name(&self) -> String {
        match self {
            Self::Number(kind) => super::declaration::type_name(*kind),
            Self::Tensor(TensorType { shape, element }) => {
                let size = |dim| if dim == 0 { "?x".into() } else { format!("{dim}x") };
                format!("tensor<{}{element}>", String::from_iter(shape.dims().map(size)))
            }
            Self::Unknown => super::declaration::type_name(ValueType::Ref),
        }
    }

    /// A value of zeros, or why there is none, as the end of a sentence about the input.
    pub fn zeros(&self) -> Result<HostValue, String> {
        match self {
            Self::Number(_) => Ok(HostValue::Null),
            Self::Tensor(tensor) if tensor.byte_length() == 0 => Err("has a dynamic shape".into()),
            Self::Tensor(tensor) => HostTensor::zeros(*tensor)
                .map(HostValue::Tensor)
                .map_err(|error| format!("cannot be made ({error})")),
            Self::Unknown => Err("is not a tensor of a fixed type".into()),
        }
    }
}

pub fn inputs(function: &Function<'_>, session: &mut Session<'_>) -> Vec<Input> {
    let kinds = Vec::from_iter(function.0.arguments());
    let start = |(index, &kind)| match kind {
        ValueType::Ref => tensor(Shape::default(), placeholder(index)),
        _ => HostValue::Null,
    };
    let mut values = Vec::from_iter(kinds.iter().enumerate().map(start));
    let mut found = vec![None; kinds.len()];

    // Each round adds a dimension to one input, or settles it.
    for _ in 0..kinds.len() * (limits::RANK + 1) {
        let arguments = function.arguments(&mut values);
        let call = session.runtime.start(function.name(), &arguments);
        let (given, wanted) = match call.and_then(|call| call.finish_within(FUEL)) {
            Err(Error::TensorMismatch { expected, given, .. }) => {
                let sizes =
                    expected.shape.dims().map(|it| if it == Shape::DYNAMIC { 0 } else { it });
                let shape = Shape::new(&Vec::from_iter(sizes)).unwrap_or_default();
                (given, TensorType { shape, ..expected })
            }
            Err(Error::RankTooLow { least, given }) if least <= limits::RANK => {
                let shape = Shape::new(&vec![0; least]).unwrap_or_default();
                (given, TensorType { shape, ..given })
            }
            _ => break,
        };
        let Some(index) = (0..kinds.len()).find(|&it| placeholder(it) == given.element) else {
            break;
        };
        values[index] = tensor(wanted.shape, wanted.element);
        found[index] = Some(wanted).filter(|wanted| wanted.element != given.element);
    }

    let input = |(kind, found): (_, Option<_>)| match kind {
        ValueType::Ref => found.map_or(Input::Unknown, Input::Tensor),
        _ => Input::Number(kind),
    };
    kinds.into_iter().zip(found).map(input).collect()
}

/// The types of the results of one call, if it succeeds.
pub fn results(
    function: &Function<'_>,
    session: &mut Session<'_>,
    mut inputs: Vec<HostValue>,
) -> Option<Vec<String>> {
    function.call(session, &function.arguments(&mut inputs)).ok().map(super::declaration::types_of)
}

/// An 8-bit type of a family that IREE does not have.
fn placeholder(index: usize) -> ElementType {
    ElementType::from_code(0xFF << 24 | (index as u32) << 8 | 8)
}

/// Null stands for a tensor that is too large to make, and ends the search.
fn tensor(shape: Shape, element: ElementType) -> HostValue {
    HostTensor::zeros(TensorType { shape, element }).map_or(HostValue::Null, HostValue::Tensor)
}
