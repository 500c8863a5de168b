//! The signatures and operators of a TensorFlow Lite file, which is a FlatBuffer.
//!
//! Sizes are fixed in the file's inputs alone, and the importer infers all other shapes from them.

use serde::Serialize;
use yuree_core::ElementType;

use super::flatbuffer::File;
use super::{Dimension, Function, Interface, Port};
use crate::Shapes;

/// Field numbers in TensorFlow Lite's `schema.fbs`.
mod field {
    pub const OPERATOR_CODES: usize = 1;
    pub const SUBGRAPHS: usize = 2;
    pub const BUFFERS: usize = 4;
    pub const SIGNATURES: usize = 7;

    pub const DEPRECATED_BUILTIN_CODE: usize = 0;
    pub const BUILTIN_CODE: usize = 3;

    pub const TENSORS: usize = 0;
    pub const INPUTS: usize = 1;
    pub const OUTPUTS: usize = 2;
    pub const OPERATORS: usize = 3;

    pub const OPCODE_INDEX: usize = 0;
    pub const BUILTIN_OPTIONS: usize = 4;

    pub const SHAPE: usize = 0;
    pub const TYPE: usize = 1;
    pub const BUFFER: usize = 2;
    pub const NAME: usize = 3;
    pub const QUANTIZATION: usize = 4;
    /// The shape with -1 for dynamic sizes. A tensor that has none may leave it out.
    pub const SHAPE_SIGNATURE: usize = 7;

    pub const DATA: usize = 0;

    pub const SCALE: usize = 2;
    pub const ZERO_POINT: usize = 3;

    pub const SIGNATURE_INPUTS: usize = 0;
    pub const SIGNATURE_OUTPUTS: usize = 1;
    pub const SIGNATURE_KEY: usize = 2;
    pub const SUBGRAPH_INDEX: usize = 4;

    pub const MAP_NAME: usize = 0;
    pub const MAP_TENSOR: usize = 1;
}

/// IREE's name for each `TensorType`.
const ELEMENTS: [&str; 19] = [
    "f32", "f16", "si32", "ui8", "si64", "", "i1", "si16", "cf64", "si8", "f64", "cf128", "ui64",
    "", "", "ui32", "ui16", "", "bf16",
];

/// No table of options has more fields.
const MAX_OPTIONS: usize = 8;

/// What the importer's IR no longer says of an operator.
#[derive(Serialize)]
pub struct Operator {
    /// Its `BuiltinOperator`.
    code: i32,
    /// The name of its first result, which is the location of the IR that it becomes.
    result: String,
    /// The first byte of each field of its options, which is all of a flag or an enum.
    options: [u8; MAX_OPTIONS],
    /// Its first two, which are all that a mend asks about.
    operands: Vec<Tensor>,
    /// Its first result.
    output: Tensor,
}

/// An operand or a result of an [`Operator`].
#[derive(Default, Serialize)]
struct Tensor {
    element: &'static str,
    scale: Option<f32>,
    zero_point: i32,
    /// The first element of a constant of floats. The importer may have folded it into another.
    first: Option<f32>,
}

/// A subgraph that can be called.
struct Entry {
    graph: usize,
    signature: Option<usize>,
}

pub fn interface(bytes: &[u8]) -> Option<Interface> {
    let file = File(bytes);
    let entries = entries(file)?;
    let function = |entry: &Entry| {
        let key = entry.signature.filter(|_| entries.len() > 1);
        Some(Function {
            name: key.map_or("main".into(), |it| file.text(it, field::SIGNATURE_KEY)),
            inputs: ports(file, entry, field::INPUTS, field::SIGNATURE_INPUTS)?,
            results: ports(file, entry, field::OUTPUTS, field::SIGNATURE_OUTPUTS)?,
        })
    };
    Some(Interface {
        functions: entries.iter().map(function).collect::<Option<_>>()?,
        operators: operators(file)?,
        ..Interface::default()
    })
}

fn entries(file: File<'_>) -> Option<Vec<Entry>> {
    file.0.get(4..8).filter(|identifier| identifier == b"TFL3")?;
    let graphs = file.tables(file.root()?, field::SUBGRAPHS)?;
    let entry = |signature| {
        let graph = *graphs.get(file.index(signature, field::SUBGRAPH_INDEX)?)?;
        Some(Entry { graph, signature: Some(signature) })
    };
    match file.tables(file.root()?, field::SIGNATURES)? {
        none if none.is_empty() => Some(vec![Entry { graph: *graphs.first()?, signature: None }]),
        signatures => signatures.into_iter().map(entry).collect(),
    }
}

/// The inputs or the results of a subgraph, under the names that its signature gives them.
fn ports(file: File<'_>, entry: &Entry, list: usize, names: usize) -> Option<Vec<Port>> {
    let tensors = file.tables(entry.graph, field::TENSORS)?;
    let mut names = entry.signature.map_or(Some(Vec::new()), |it| file.tables(it, names))?;
    let port = |index: usize| {
        let mut port = port(file, *tensors.get(index)?)?;
        // One tensor may be several results.
        if let Some(at) =
            names.iter().position(|&it| file.index(it, field::MAP_TENSOR) == Some(index))
        {
            port.name = file.text(names.remove(at), field::MAP_NAME);
        }
        Some(port)
    };
    file.indices(entry.graph, list)?.into_iter().map(port).collect()
}

fn port(file: File<'_>, tensor: usize) -> Option<Port> {
    let sizes = |number| file.numbers(tensor, number, i32::from_le_bytes);
    let signature = sizes(field::SHAPE_SIGNATURE).filter(|sizes| !sizes.is_empty());
    let dimension =
        |size| u64::try_from(size).map_or(Dimension::Dynamic(String::new()), Dimension::Fixed);
    let name = file.text(tensor, field::NAME);
    Some(Port {
        tensor: name.clone(),
        name,
        dims: signature.or_else(|| sizes(field::SHAPE))?.into_iter().map(dimension).collect(),
        element: ElementType::from_name(element(file, tensor)),
        quantisation: quantisation(file, tensor),
    })
}

fn element(file: File<'_>, tensor: usize) -> &'static str {
    ELEMENTS.get(usize::from(file.byte(tensor, field::TYPE))).unwrap_or(&"")
}

fn quantisation(file: File<'_>, tensor: usize) -> Option<(f32, i32)> {
    let table = file.table(tensor, field::QUANTIZATION)?;
    let [scale] = file.numbers(table, field::SCALE, f32::from_le_bytes)?[..] else { return None };
    let zero_points = file.numbers(table, field::ZERO_POINT, i64::from_le_bytes)?;
    Some((scale, zero_points.first().map_or(Some(0), |&it| it.try_into().ok())?))
}

fn operators(file: File<'_>) -> Option<Vec<Operator>> {
    let codes = file.tables(file.root()?, field::OPERATOR_CODES)?;
    let buffers = file.tables(file.root()?, field::BUFFERS)?;
    let describe = |&tensor: &usize| {
        let element = element(file, tensor);
        let buffer = file.index(tensor, field::BUFFER).and_then(|index| buffers.get(index));
        let data = buffer.and_then(|&buffer| file.vector(buffer, field::DATA, 1)?.1.first_chunk());
        let (scale, zero_point) = quantisation(file, tensor).unzip();
        let first = data.filter(|_| element == "f32").copied().map(f32::from_le_bytes);
        Tensor { element, scale, zero_point: zero_point.unwrap_or(0), first }
    };
    let mut operators = Vec::new();
    for graph in file.tables(file.root()?, field::SUBGRAPHS)? {
        let tensors = file.tables(graph, field::TENSORS)?;
        for operator in file.tables(graph, field::OPERATORS)? {
            let code = *codes.get(file.index(operator, field::OPCODE_INDEX)?)?;
            let old_code = file.byte(code, field::DEPRECATED_BUILTIN_CODE);
            let results = file.indices(operator, field::OUTPUTS).unwrap_or_default();
            let result = results.first().and_then(|&index| tensors.get(index));
            let operands = file.numbers(operator, field::INPUTS, i32::from_le_bytes)?.into_iter();
            let operands = Vec::from_iter(
                operands.filter_map(|it| tensors.get(usize::try_from(it).ok()?).copied()),
            );
            let options = file.table(operator, field::BUILTIN_OPTIONS);
            operators.push(Operator {
                code: file
                    .index(code, field::BUILTIN_CODE)?
                    .max(old_code.into())
                    .try_into()
                    .ok()?,
                result: result.map(|&tensor| file.text(tensor, field::NAME)).unwrap_or_default(),
                operands: operands.iter().take(2).map(describe).collect(),
                output: result.map(describe).unwrap_or_default(),
                options: std::array::from_fn(|number| {
                    options.map_or(0, |it| file.byte(it, number))
                }),
            });
        }
    }
    Some(operators)
}

/// A copy whose inputs have `shapes`. New vectors go at the end, as tensors may share the old ones.
pub fn with_shapes(bytes: &[u8], shapes: &Shapes) -> Option<Vec<u8>> {
    let (file, mut copy) = (File(bytes), bytes.to_vec());
    let mut inputs = Vec::new();
    for Entry { graph, .. } in entries(file)? {
        let tensors = file.tables(graph, field::TENSORS)?;
        for index in file.indices(graph, field::INPUTS)? {
            inputs.push(*tensors.get(index)?);
        }
    }
    for (tensor, shape) in inputs.into_iter().zip(shapes.all()) {
        if !port(file, tensor)?.is_dynamic() {
            continue;
        }
        let start = copy.len().next_multiple_of(4);
        copy.resize(start, 0);
        copy.extend(u32::try_from(shape.len()).ok()?.to_le_bytes());
        for size in shape {
            copy.extend(i32::try_from((*size)?).ok()?.to_le_bytes());
        }
        for at in
            [field::SHAPE, field::SHAPE_SIGNATURE].iter().flat_map(|&it| file.field(tensor, it))
        {
            let offset = i32::try_from(start.checked_sub(at)?).ok()?;
            copy.get_mut(at..at + 4)?.copy_from_slice(&offset.to_le_bytes());
        }
    }
    Some(copy)
}
