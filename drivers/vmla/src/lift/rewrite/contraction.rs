//! Finds the reductions that sum products of two loads.

use yuree_core::vm::isa::Op;

use super::finish;
use super::folds::{Combine, Fold, updates};
use super::import::{Import, import, nodes_of};
use crate::layer::{Contraction, Factor, Header, Id, Layer, Numbers, Operation, Section, Usage};
use crate::lift::graph::{Graph, Nodes};
use crate::observer::Obstacle;

/// Reads `layer` into the graph as a contraction, and gives its header, if it is one.
#[inline(never)]
pub fn specialise(graph: &mut Graph<'_>, layer: Layer<'_>) -> Result<Option<Header>, Obstacle> {
    let Some(mut contraction) = recognise(layer) else { return Ok(None) };
    let add = if contraction.numbers == Numbers::Floats { Op::AddF32 } else { Op::AddI32 };
    graph.truncate(0, 0);
    for factor in [&mut contraction.left, &mut contraction.right] {
        factor.view = graph.view(*layer.view(factor.view))?;
    }
    // Sums start from a constant, and any other start is added at the end.
    let mut start = None;
    import(graph, layer, &|view| Ok(*view), &mut |graph, section, step| {
        Ok(match (section, step.operation(), start) {
            (Section::Terms, ..) => Import::Drop,
            (Section::Prologue, Operation::Assign { value, .. }, _) => {
                match graph.nodes().constant(value) {
                    Some(bits) => contraction.start = bits as u32,
                    None => start = Some(value),
                }
                Import::Drop
            }
            (_, Operation::Total { .. }, Some(start)) => {
                let total = graph.add_step(step)?;
                Import::Use(graph.compute(add, &[total, start])?)
            }
            _ => Import::Keep,
        })
    })?;
    let (mut header, output) =
        (*layer.header, graph.views.iter().position(|view| view.usage == Usage::Write));
    if !output.is_some_and(|output| contraction.orient(&mut header, &mut graph.views, output as u8))
    {
        return Ok(None);
    }
    finish::move_into_registers(graph, &mut header)?;
    Ok(Some(header))
}

fn recognise(layer: Layer<'_>) -> Option<Contraction> {
    let (nodes, terms) = (nodes_of(layer), layer.section(Section::Terms));
    (terms.iter().filter(|step| step.is_effect()).count() == 1).then_some(())?;
    let (add, [a, b]) = match Fold::of(layer, updates(layer).next()?)?.combine {
        Combine::AddProduct { add, factors, .. } => (add, factors),
        Combine::By(add @ (Op::AddF32 | Op::AddI32), term) => {
            let [a, b, _] =
                nodes.arguments(term, if add == Op::AddF32 { Op::MulF32 } else { Op::MulI32 })?;
            (add, [a, b])
        }
        _ => return None,
    };
    match add {
        Op::AddF32 => {
            Some(Contraction::new(Numbers::Floats, [load(nodes, a, 4)?, load(nodes, b, 4)?]))
        }
        Op::AddI32 => Some(Contraction::new(Numbers::Bytes, [byte(nodes, a)?, byte(nodes, b)?])),
        _ => None,
    }
}

fn load(nodes: Nodes<'_>, id: Id, size: u8) -> Option<Factor> {
    let Operation::Load { view, is_signed } = nodes.operation(id) else { return None };
    (nodes.views[usize::from(view)].size == size).then_some(Factor {
        view,
        is_signed,
        zero_point: 0,
    })
}

/// A loaded byte, perhaps moved by a zero point.
fn byte(nodes: Nodes<'_>, id: Id) -> Option<Factor> {
    let (value, added) = nodes.offset(id).unwrap_or((id, 0));
    (added.unsigned_abs() <= Factor::MOST_ZERO_POINT).then_some(())?;
    Some(Factor { zero_point: -added as i16, ..load(nodes, value, 1)? })
}

impl Nodes<'_> {
    /// The value to which `id` adds a constant, and that constant.
    pub(super) fn offset(self, id: Id) -> Option<(Id, i32)> {
        let subtracted = self
            .with_constant(id, Op::SubI32)
            .map(|(value, bits)| (value, (bits as i32).wrapping_neg()));
        subtracted.or(self.with_constant(id, Op::AddI32).map(|(value, bits)| (value, bits as i32)))
    }
}
