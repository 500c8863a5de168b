//! The signatures of a TensorFlow Lite file, which is a FlatBuffer. The importer reads the rest.

use yuree_core::ElementType;

use super::flatbuffer::File;
use super::{Dimension, Function, Interface, Port};

/// Field numbers in TensorFlow Lite's `schema.fbs`.
mod field {
    pub const SUBGRAPHS: usize = 2;
    pub const SIGNATURES: usize = 7;

    pub const TENSORS: usize = 0;
    pub const INPUTS: usize = 1;
    pub const OUTPUTS: usize = 2;

    pub const SHAPE: usize = 0;
    pub const TYPE: usize = 1;
    pub const NAME: usize = 3;
    pub const QUANTIZATION: usize = 4;
    /// The shape with -1 for dynamic sizes. A tensor that has none may leave it out.
    pub const SHAPE_SIGNATURE: usize = 7;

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
        has_rank: true,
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
