//! The signatures of a TensorFlow Lite file, which is a FlatBuffer. The importer reads the rest.

use yuree_core::ElementType;
use yuree_core::format::flatbuffer::Table;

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
struct Entry<'f> {
    graph: Table<'f>,
    signature: Option<Table<'f>>,
}

/// `None` if the file is damaged.
pub fn interface(bytes: &[u8]) -> Option<Interface> {
    let entries = entries(bytes)?;
    let function = |entry: &Entry<'_>| {
        let key = entry.signature.filter(|_| entries.len() > 1);
        Some(Function {
            name: key.map_or("main".into(), |it| text(it, field::SIGNATURE_KEY)),
            inputs: ports(entry, field::INPUTS, field::SIGNATURE_INPUTS)?,
            results: ports(entry, field::OUTPUTS, field::SIGNATURE_OUTPUTS)?,
        })
    };
    Some(Interface {
        functions: entries.iter().map(function).collect::<Option<_>>()?,
        ..Interface::default()
    })
}

fn entries(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    bytes.get(4..8).filter(|identifier| identifier == b"TFL3")?;
    let root = Table::behind(bytes, 0)?;
    let graphs = tables(root, field::SUBGRAPHS)?;
    let entry = |signature| {
        let graph = *graphs.get(index(signature, field::SUBGRAPH_INDEX))?;
        Some(Entry { graph, signature: Some(signature) })
    };
    match tables(root, field::SIGNATURES)? {
        none if none.is_empty() => Some(vec![Entry { graph: *graphs.first()?, signature: None }]),
        signatures => signatures.into_iter().map(entry).collect(),
    }
}

/// The inputs or the results of a subgraph, under the names that its signature gives them.
fn ports(entry: &Entry<'_>, list: usize, names: usize) -> Option<Vec<Port>> {
    let tensors = tables(entry.graph, field::TENSORS)?;
    let mut names = entry.signature.map_or(Some(Vec::new()), |it| tables(it, names))?;
    let port = |number: u32| {
        let mut port = port(*tensors.get(number as usize)?)?;
        // One tensor may be several results.
        if let Some(at) =
            names.iter().position(|&it| index(it, field::MAP_TENSOR) == number as usize)
        {
            port.name = text(names.remove(at), field::MAP_NAME);
        }
        Some(port)
    };
    numbers(entry.graph, list, u32::from_le_bytes)?.into_iter().map(port).collect()
}

fn port(tensor: Table<'_>) -> Option<Port> {
    let sizes = |number| numbers(tensor, number, i32::from_le_bytes);
    let signature = sizes(field::SHAPE_SIGNATURE).filter(|sizes| !sizes.is_empty());
    let dimension =
        |size| u64::try_from(size).map_or(Dimension::Dynamic(String::new()), Dimension::Fixed);
    let (name, [kind]) = (text(tensor, field::NAME), tensor.inline(field::TYPE).unwrap_or([0]));
    Some(Port {
        has_rank: true,
        tensor: name.clone(),
        name,
        dims: signature.or_else(|| sizes(field::SHAPE))?.into_iter().map(dimension).collect(),
        element: ELEMENTS.get(usize::from(kind)).and_then(|name| ElementType::from_name(name)),
        quantisation: quantisation(tensor),
    })
}

fn quantisation(tensor: Table<'_>) -> Option<(f32, i32)> {
    let table = tensor.table(field::QUANTIZATION)?;
    let [scale] = numbers(table, field::SCALE, f32::from_le_bytes)?[..] else { return None };
    let zero_points = numbers(table, field::ZERO_POINT, i64::from_le_bytes)?;
    Some((scale, zero_points.first().map_or(Some(0), |&it| it.try_into().ok())?))
}

fn index(table: Table<'_>, field: usize) -> usize {
    table.u32(field).unwrap_or(0) as usize
}

fn text(table: Table<'_>, field: usize) -> String {
    String::from_utf8_lossy(table.bytes(field).unwrap_or_default()).into()
}

/// A vector that is absent is empty, and one that is not all in the file is `None`.
fn numbers<T, const N: usize>(
    table: Table<'_>,
    field: usize,
    decode: fn([u8; N]) -> T,
) -> Option<Vec<T>> {
    let bytes = if table.has(field) { table.items(field, N)? } else { &[] };
    Some(bytes.as_chunks().0.iter().copied().map(decode).collect())
}

fn tables(table: Table<'_>, field: usize) -> Option<Vec<Table<'_>>> {
    numbers(table, field, u32::from_le_bytes).map(|_| table.tables(field).collect())
}
