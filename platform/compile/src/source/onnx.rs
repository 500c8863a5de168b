//! The inputs, results and weight files of an ONNX model.
//!
//! Sizes are fixed in the graph's inputs alone, and the importer infers all other shapes from them.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use yuree_core::ElementType;

use super::protobuf::{Field, Message};
use super::{Dimension, Function, Interface, Port};
use crate::Shapes;

/// Field numbers in `onnx.proto`.
mod field {
    pub const GRAPH: u64 = 7;
    pub const OPSET: u64 = 8;
    pub const OPSET_DOMAIN: u64 = 1;
    pub const NODE: u64 = 1;
    pub const GRAPH_NAME: u64 = 2;
    pub const INITIALIZER: u64 = 5;
    pub const INPUT: u64 = 11;
    pub const OUTPUT: u64 = 12;
    pub const VALUE_INFO: u64 = 13;
    pub const ATTRIBUTE: u64 = 5;
    pub const ATTRIBUTE_TENSOR: u64 = 5;
    pub const ATTRIBUTE_GRAPH: u64 = 6;
    pub const TENSOR_NAME: u64 = 8;
    pub const EXTERNAL_DATA: u64 = 13;
    pub const KEY: u64 = 1;
    pub const VALUE: u64 = 2;
    pub const VALUE_NAME: u64 = 1;
    pub const TYPE: u64 = 2;
    pub const TENSOR_TYPE: u64 = 1;
    pub const ELEMENT_TYPE: u64 = 1;
    pub const SHAPE: u64 = 2;
    pub const DIM: u64 = 1;
    pub const DIM_VALUE: u64 = 1;
    pub const DIM_PARAM: u64 = 2;
}

const DIMENSIONS: [u64; 4] = [field::TYPE, field::TENSOR_TYPE, field::SHAPE, field::DIM];

/// IREE's name for each `TensorProto.DataType`.
const ELEMENTS: [&str; 21] = [
    "",
    "f32",
    "ui8",
    "si8",
    "ui16",
    "si16",
    "si32",
    "si64",
    "",
    "i1",
    "f16",
    "f64",
    "ui32",
    "ui64",
    "cf64",
    "cf128",
    "bf16",
    "f8E4M3FN",
    "f8E4M3FNUZ",
    "f8E5M2",
    "f8E5M2FNUZ",
];

/// How deep the search for weight files goes into the bodies of loops and branches.
const MAX_NESTING: usize = 32;

pub fn interface(bytes: &[u8]) -> Option<Interface> {
    let model = Message::parse(bytes)?;
    let graph = model.message(field::GRAPH)?;
    let weights = weight_names(&graph);
    let inputs = graph.messages(field::INPUT).map(|value| describe(&value));
    let mut weight_files = BTreeSet::new();
    find_weight_files(&graph, MAX_NESTING, &mut weight_files);
    let function = Function {
        name: graph.text(field::GRAPH_NAME),
        inputs: inputs.filter(|input| !weights.contains(&input.name)).collect(),
        results: graph.messages(field::OUTPUT).map(|value| describe(&value)).collect(),
    };
    Some(Interface { functions: vec![function], weight_files })
}

/// A copy whose inputs have `shapes`.
pub fn with_shapes(bytes: &[u8], shapes: &Shapes) -> Option<Vec<u8>> {
    let mut model = Message::parse(bytes)?;
    let mut shapes = shapes.all();
    model.edit(&[field::GRAPH], &mut |graph| {
        // Some exporters write a dynamic size as -1, which inference would take for a real one.
        for values in [field::INPUT, field::OUTPUT, field::VALUE_INFO] {
            graph.edit(&[&[values][..], &DIMENSIONS].concat(), &mut |dimension| {
                if dimension.integer(field::DIM_VALUE).is_some_and(i64::is_negative) {
                    dimension.0.clear();
                }
                Some(())
            })?;
        }
        let weights = weight_names(graph);
        graph.edit(&[field::INPUT], &mut |input| {
            if weights.contains(&input.text(field::VALUE_NAME)) {
                return Some(());
            }
            let mut sizes = shapes.next()?.iter();
            input.edit(&[field::TYPE, field::TENSOR_TYPE], &mut |tensor| {
                if tensor.message(field::SHAPE).is_none() {
                    let dims =
                        sizes.clone().map(|_| Field::message(field::DIM, &Message::default()));
                    tensor.0.push(Field::message(field::SHAPE, &Message(dims.collect())));
                }
                Some(())
            })?;
            input.edit(&DIMENSIONS, &mut |dimension| {
                if let Some(size) = *sizes.next()? {
                    dimension.0 = vec![Field::integer(field::DIM_VALUE, size)];
                }
                Some(())
            })
        })
    })?;
    // The importer takes the first operator set for the standard one.
    model.0.sort_by_key(|it| {
        let opset = Message::parse(&it.payload).filter(|_| it.number() == field::OPSET);
        opset.is_some_and(|opset| !matches!(&*opset.text(field::OPSET_DOMAIN), "" | "ai.onnx"))
    });
    Some(model.encode())
}

/// Older models list their weights among the inputs.
fn weight_names(graph: &Message<'_>) -> HashSet<String> {
    graph.messages(field::INITIALIZER).map(|tensor| tensor.text(field::TENSOR_NAME)).collect()
}

fn describe(value: &Message<'_>) -> Port {
    let kind = value.message(field::TYPE).unwrap_or_default();
    let tensor = kind.message(field::TENSOR_TYPE).unwrap_or_default();
    let shape = tensor.message(field::SHAPE).unwrap_or_default();
    let dims = shape.messages(field::DIM).map(|dimension| {
        let size = dimension.integer(field::DIM_VALUE).and_then(|size| size.try_into().ok());
        size.map_or_else(|| Dimension::Dynamic(dimension.text(field::DIM_PARAM)), Dimension::Fixed)
    });
    let element = tensor.integer(field::ELEMENT_TYPE).and_then(|it| usize::try_from(it).ok());
    let element = element.and_then(|it| ElementType::from_name(ELEMENTS.get(it)?));
    let name = value.text(field::VALUE_NAME);
    let has_rank = element.is_none() || tensor.message(field::SHAPE).is_some();
    Port { tensor: name.clone(), name, dims: dims.collect(), has_rank, element, quantisation: None }
}

fn find_weight_files(graph: &Message<'_>, depth: usize, files: &mut BTreeSet<PathBuf>) {
    let locations = |tensor: Message<'_>| {
        let entries = tensor.messages(field::EXTERNAL_DATA);
        let entries = entries.filter(|entry| entry.text(field::KEY) == "location");
        Vec::from_iter(entries.map(|entry| PathBuf::from(entry.text(field::VALUE))))
    };
    files.extend(graph.messages(field::INITIALIZER).flat_map(locations));
    for node in graph.messages(field::NODE) {
        for attribute in node.messages(field::ATTRIBUTE) {
            files.extend(attribute.messages(field::ATTRIBUTE_TENSOR).flat_map(locations));
            for body in attribute.messages(field::ATTRIBUTE_GRAPH).filter(|_| depth > 0) {
                find_weight_files(&body, depth - 1, files);
            }
        }
    }
}
