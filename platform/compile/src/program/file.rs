//! Writes a graph and its plan as the bytes of a `.vmla` file.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{NoUninit, Zeroable};
use yuree_vmla::unstable::format::{
    self, ALIGNMENT, Entry, EntryKind, FileHeader, List, Place, PortRecord, StateRecord,
};
use yuree_vmla::unstable::{Convolution, Usage};

use super::graph::{Filters, Graph, Node, Operand, Port, Slice};
use super::plan::{Plan, scratch_bytes};
use super::refuse;
use super::strided::Strided;
use crate::Error;

struct Writer<'w> {
    plan: &'w Plan,
    bytes: Vec<u8>,
    /// Where each run of bytes that has been added is, so that it is stored only once.
    added: HashMap<Arc<[u8]>, u32>,
}

pub fn write(graph: &Graph, plan: &Plan) -> Result<Vec<u8>, Error> {
    let memory_bytes = u32::try_from(plan.bytes).ok().filter(|&it| it <= format::MOST_MEMORY_BYTES);
    let memory_bytes = memory_bytes.ok_or_else(|| refuse("its tensors take more than 1 GiB"))?;
    let mut writer =
        Writer { plan, bytes: vec![0; size_of::<FileHeader>()], added: HashMap::new() };
    let entries = graph.nodes.iter().enumerate().map(|(index, node)| writer.entry(index, node));
    let entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
    let state = Vec::from_iter(graph.state.iter().map(|state| writer.state(&state.initial)));
    let [inputs, outputs] = [&graph.inputs, &graph.outputs].map(|ports| {
        let records = Vec::from_iter(ports.iter().map(|port| writer.port(port)));
        writer.add(&records)
    });
    let (state, layers, name) =
        (writer.add(&state), writer.add(&entries), writer.add(graph.name.as_bytes()));

    let mut bytes = writer.bytes;
    bytes.extend([0; Convolution::OVERRUN]);
    let length = bytes.len().try_into().map_err(|_| refuse("it would take more than 4 GiB"))?;
    let (magic, version) = (format::MAGIC, format::VERSION);
    let header = FileHeader {
        magic,
        version,
        checksum: 0,
        length,
        memory_bytes,
        inputs,
        outputs,
        state,
        layers,
        name,
    };
    bytes[..size_of::<FileHeader>()].copy_from_slice(bytemuck::bytes_of(&header));
    format::seal(&mut bytes);
    Ok(bytes)
}

impl Writer<'_> {
    fn add<T: NoUninit>(&mut self, items: &[T]) -> List {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        let start = self.added.get(bytes).copied().unwrap_or_else(|| {
            // Kernels are quicker on weights that are aligned.
            let start = self.bytes.len().next_multiple_of(4);
            self.bytes.resize(start, 0);
            self.bytes.extend_from_slice(bytes);
            self.added.insert(bytes.into(), start as u32);
            start as u32
        });
        List { start, count: items.len() as u32 }
    }

    fn constant(&mut self, bytes: &[u8]) -> Place {
        Place { start: self.add(bytes).start, length: bytes.len() as u32 }
    }

    fn tensor(&self, slice: Slice) -> Place {
        Place { start: self.plan.start(slice) as u32, length: slice.length as u32 }
    }

    fn port(&mut self, port: &Port) -> PortRecord {
        PortRecord {
            place: self.tensor(port.slice),
            element: port.element,
            scale: port.quantisation.map_or(0.0, |it| it.scale),
            zero_point: port.quantisation.map_or(0, |it| it.zero_point),
            shape: self
                .add(String::from_iter(port.dims.iter().map(|size| format!("{size}x"))).as_bytes()),
            name: self.add(port.name.as_bytes()),
        }
    }

    fn state(&mut self, initial: &[u8]) -> StateRecord {
        let repeats = initial.chunks(ALIGNMENT).all(|it| initial.starts_with(it));
        let pattern = if repeats { &initial[..initial.len().min(ALIGNMENT)] } else { initial };
        StateRecord {
            length: initial.len().next_multiple_of(ALIGNMENT) as u32,
            pattern: self.add(pattern),
        }
    }

    fn entry(&mut self, index: usize, node: &Node) -> Result<Entry, Error> {
        let slices = node.accesses().into_iter().map(|it| (it.writes, it.slice));
        let (mut constants, mut tensors) = (Vec::new(), Vec::from_iter(slices));
        let (kind, record) = match node {
            Node::Strided(layer) => {
                let record;
                (record, constants, tensors) = share_operands(layer);
                (EntryKind::Strided, self.add(&record).start)
            }
            Node::Convolution(filters) => {
                constants.extend(pack(filters).map(Arc::from));
                (EntryKind::Convolution, self.add(&[filters.layer]).start)
            }
            Node::Table { table, .. } => {
                constants.push(table.clone());
                (EntryKind::Table, 0)
            }
            Node::Sum { sum, .. } => (EntryKind::Sum, self.add(&[*sum]).start),
        };
        let mut places = Vec::from_iter(constants.iter().map(|bytes| self.constant(bytes)));
        places.extend(tensors.iter().map(|it| self.tensor(it.1)));
        if places.len() > format::MOST_OPERANDS {
            return Err(refuse(format_args!(
                "a layer has more than {} operands",
                format::MOST_OPERANDS
            )));
        }
        let writes = tensors.iter().filter(|it| it.0).count() as u8;
        let scratch = match scratch_bytes(node) {
            0 => Place::zeroed(),
            length => Place { start: self.plan.scratch(index) as u32, length: length as u32 },
        };
        let (constants, reads) = (constants.len() as u8, tensors.len() as u8 - writes);
        Ok(Entry {
            kind,
            constants,
            reads,
            writes,
            record,
            places: self.add(&places).start,
            scratch,
        })
    }
}

type Operands = (Vec<u8>, Vec<Arc<[u8]>>, Vec<(bool, Slice)>);

/// Gives a layer's record, and its operands once each: the constants, and then the tensors with
/// whether each is written.
fn share_operands(layer: &Strided) -> Operands {
    let mut operands = Vec::<(bool, &Operand)>::new();
    let keys = Vec::from_iter(
        layer.views.iter().zip(&layer.operands).map(|(view, it)| (view.usage.writes(), it)),
    );
    for (key, _) in keys.iter().zip(&layer.views).filter(|it| it.1.usage != Usage::Index) {
        if !operands.contains(key) {
            operands.push(*key);
        }
    }
    operands.sort_by_key(|it| (it.1.slice().is_some(), it.0));
    let mut stored = layer.clone();
    for (view, key) in stored.views.iter_mut().zip(&keys) {
        view.buffer = operands.iter().position(|it| it == key).unwrap_or(0) as u8;
    }
    let mut record = stored.layer().bytes().concat();
    record.resize(8 * stored.header.words(), 0);
    let constants = operands.iter().filter_map(|it| it.1.constant().cloned()).collect();
    (record, constants, operands.iter().filter_map(|it| Some((it.0, it.1.slice()?))).collect())
}

/// The weights with their biases, and the scales.
fn pack(Filters { layer, filters, .. }: &Filters) -> [Vec<u8>; 2] {
    let (mut weights, size) =
        (vec![0; layer.weight_bytes() as usize], layer.filter.weight_size() as usize);
    for (filter, number) in filters.iter().zip(0..) {
        weights[layer.bias_offset(number)..][..4].copy_from_slice(&filter.bias.to_le_bytes());
        for (offset, &weight) in layer.weight_offsets(number).zip(&filter.weights) {
            weights[offset..][..size].copy_from_slice(&i16::from(weight).to_le_bytes()[..size]);
        }
    }
    let scales = filters.iter().flat_map(|filter| bytemuck::bytes_of(&filter.scale).to_vec());
    [weights, scales.take(layer.scale_bytes() as usize).collect()]
}
