//! Replaces a map of one byte with a table, and one of two bytes with a sum where that is exact.

use std::collections::HashMap;

use yuree_vmla::unstable::{Header, Id, Kind, Operation, Section, Step, Sum, Usage};

use super::linear_fit;
use crate::program::graph::{Graph, Node, Operand, Slice};
use crate::program::strided::{Strided, replacing, result};

/// The compiler fuses an addition into the pool after it, where it could not become a sum.
pub fn split_from_reductions(graph: &mut Graph) {
    for node in std::mem::take(&mut graph.nodes) {
        let parts = if let Node::Strided(layer) = &node { split(graph, layer) } else { None };
        graph.nodes.extend(parts.map_or(vec![node], |parts| parts.map(Node::Strided).into()));
    }
}

/// A map that gives the terms of `layer`, if they are bytes, and the reduction of those.
fn split(graph: &mut Graph, layer: &Strided) -> Option<[Strided; 2]> {
    let terms = layer.header.section(Section::Terms);
    let (fold, values) = layer.steps[terms.clone()].split_last()?;
    let Operation::Fold { term, .. } = fold.operation() else { return None };
    let clamp = layer.steps[usize::from(term)];
    let is_byte = |&bound: &Id| {
        layer.steps[usize::from(bound)].constant().is_some_and(|it| i8::try_from(it as i32).is_ok())
    };
    let is_plain = |step: &Step| {
        !step.is_effect()
            && !matches!(step.operation(), Operation::Accumulator { .. } | Operation::Scan { .. })
    };
    (matches!(clamp.operation(), Operation::Clamp { .. })
        && clamp.inputs()[1..].iter().all(is_byte)
        && values.iter().all(is_plain))
    .then_some(())?;

    let source = values
        .iter()
        .filter_map(|step| step.view())
        .map(usize::from)
        .find(|&view| layer.operands[view].slice().is_some())?;
    let strides = layer.views[source].strides.map(|it| it.unsigned_abs() as usize);
    let bytes = Operand::Tensor(graph.add_tensor(layer.operands[source].slice()?.length));
    let mut map = layer.section_as_map(Section::Terms);
    let (value, view) =
        (map.steps.pop()?.inputs()[0], map.add_view(Usage::Write, 1, &strides, bytes.clone()));
    map.steps.push(Step::new(Operation::Store { value, view }, false));
    map.drop_unused_views();
    let (inputs, _, results) = tabulate(&map)?;
    (inputs.len() == 1 || linear_fit::find(&results).is_some()).then_some(())?;
    let output = map.operands.last()?.slice()?;
    (output.length as u64 == layer.header.count(layer.header.dims())).then_some(())?;

    let mut reduction = layer.clone();
    let view = reduction.add_view(Usage::ReadFirst, 1, &strides, bytes);
    reduction.steps[usize::from(term)] =
        replacing(clamp, Operation::Load { view, is_signed: true }, false);
    reduction
        .retain_steps(|id| !terms.contains(&id) || id == usize::from(term) || id == terms.end - 1);
    reduction.drop_unused_views();
    Some([map, reduction])
}

pub fn convert(graph: &mut Graph) {
    // The steps of a recurrent layer have the same sums, and finding one takes a while.
    let mut sums = HashMap::<Vec<u8>, Option<Sum>>::new();
    for node in &mut graph.nodes {
        let Node::Strided(layer) = node else { continue };
        let Some((inputs, output, results)) = tabulate(layer) else { continue };
        match inputs[..] {
            [input] => *node = Node::Table { table: results.into(), input, output },
            [first, second] => {
                if let Some(sum) =
                    *sums.entry(results).or_insert_with_key(|it| linear_fit::find(it))
                {
                    *node = Node::Sum { sum, inputs: [first, second], output };
                }
            }
            _ => {}
        }
    }
}

/// Gives the inputs and the output, and the result for each of the inputs' values, of which the first
/// counts in ones and the second in 256s.
fn tabulate(layer: &Strided) -> Option<(Vec<Slice>, Slice, Vec<u8>)> {
    let mut writes = (0..layer.views.len()).filter(|&view| layer.views[view].usage.writes());
    let target =
        writes.next().filter(|&view| layer.header.kind == Kind::Map && layer.covers(view))?;
    let (output, mut inputs) =
        (layer.operands[target].slice().filter(|_| writes.next().is_none())?, Vec::new());
    for (view, operand) in layer.views.iter().zip(&layer.operands) {
        let Some(slice) = operand.slice() else {
            (view.moving_dims() == 0).then_some(())?;
            continue;
        };
        let is_alike =
            view.is_strided() && view.size == 1 && view.strides == layer.views[target].strides;
        (is_alike && (slice == output || !slice.overlaps(output))).then_some(())?;
        if view.usage != Usage::Write && !inputs.contains(&slice) {
            inputs.push(slice);
        }
    }
    let count = [1 << 8, 1 << 16].get(inputs.len().checked_sub(1)?).copied()?;
    let (mut table, flat) = (layer.clone(), Header::new(&[count as u32]));
    (table.header.sizes, table.header.rank, table.header.parallel) = (flat.sizes, 1, 1);
    table.steps.iter_mut().for_each(|step| step.set_moving_dims(step.constant().is_none().into()));
    for (view, operand) in table.views.iter_mut().zip(&mut table.operands) {
        let Some(slice) = operand.slice() else { continue };
        view.strides = std::array::from_fn(|dim| (dim == 0).into());
        *operand = match inputs
            .iter()
            .position(|&it| it == slice)
            .filter(|_| view.usage != Usage::Write)
        {
            Some(input) => Operand::Constant(
                (0..count).map(|values: usize| (values >> (8 * input)) as u8).collect(),
            ),
            None => result(count),
        };
    }
    Some((inputs, output, table.evaluate()?.pop()?))
}
