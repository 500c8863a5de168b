//! Improves the layers of a list, by reading them back into the graph and emitting them again.

mod contraction;
mod finish;
mod folds;
mod fuse;
mod join;
mod slots;

use yuree_core::vm::isa::Op;

pub(super) use fuse::fuse;
pub(super) use join::join;

use super::Lifter;
use super::graph::{Graph, Nodes};
use super::list::LayerMut;
use crate::layer::{
    Id, Kind, Layer, Operation, Section, Step, Usage, View, ensure_columns, permute,
};
use crate::observer::Obstacle;

/// Picks each layer's kernel, and makes it ready to run.
#[inline(never)]
pub(super) fn specialise(lifter: &mut Lifter<'_>) -> Result<(), Obstacle> {
    let Lifter { list, graph, sources, .. } = lifter;
    for index in 0..list.len() {
        let layer = list.get(index)?;
        if !layer.header.serial_dims().is_empty() {
            let mut header = match contraction::specialise(graph, layer)? {
                Some(header) => header,
                None => folds::specialise(graph, layer)?,
            };
            // The graph has all of the old layer, so the new one may take its room.
            list.remove(index);
            header.ascends = false;
            graph.emit(header, sources, list)?;
            list.move_last(index);
        }
        let mut layer = list.get_mut(index)?;
        super::require(ensure_columns(layer.header, layer.views), Obstacle::TOO_LARGE)?;
        if layer.header.kind == Kind::Map {
            specialise_map(&mut layer);
        }
        slots::assign(&mut layer, graph)?;
    }
    Ok(())
}

fn specialise_map(layer: &mut LayerMut<'_>) {
    let LayerMut { header, views, steps } = layer;
    header.ascends &= views.iter().filter(|view| view.usage.writes()).count() == 1;
    let &mut [value, store] = *steps else { return };
    let size = store.view().map(|view| views[usize::from(view)].size);
    match value.operation() {
        Operation::Constant(_) => header.kind = Kind::Fill,
        Operation::Load { view, .. } if Some(views[usize::from(view)].size) == size => {
            header.kind = Kind::Copy;
            // A transpose needs the source's dense dimension for its rows.
            let (source, column) = (views[usize::from(view)], header.dims().end - 1);
            if let Some(dense) = (0..column.saturating_sub(1)).find(|&dim| source.is_dense(dim)) {
                header.ascends = false;
                permute(header, views, |dim| {
                    u32::from(dim == dense) + 2 * u32::from(dim == column)
                });
            }
        }
        _ => {}
    }
}

/// What becomes of a step that is read back.
enum Import {
    Keep,
    Drop,
    Use(Id),
}

/// Adds the steps of `layer` to the graph, with their views as `moved` gives them. `edit` sees each
/// step first, with its inputs already in the graph and its view still the layer's.
fn import(
    graph: &mut Graph<'_>,
    layer: Layer<'_>,
    moved: &dyn Fn(&View) -> Result<View, Obstacle>,
    edit: &mut dyn FnMut(&mut Graph<'_>, Section, Step) -> Result<Import, Obstacle>,
) -> Result<(), Obstacle> {
    for view in layer.views.iter().filter(|view| view.usage == Usage::Unused) {
        graph.view(moved(view)?)?;
    }
    for section in [Section::Constants, Section::Prologue, Section::Terms, Section::Epilogue] {
        for id in layer.header.section(section) {
            let mut step = layer.steps[id];
            for input in step.inputs_mut() {
                *input = *graph.note(usize::from(*input))?;
            }
            let new_id = match edit(graph, section, step)? {
                Import::Drop => continue,
                Import::Use(id) => id,
                Import::Keep => {
                    if let Some(view) = step.view() {
                        step.set_view(graph.view(moved(layer.view(view))?)?);
                    }
                    match step.operation() {
                        operation if step.is_effect() => {
                            graph.effect(section, operation).map(|()| 0)?
                        }
                        Operation::Compute { op, .. } => graph.compute(op, step.inputs())?,
                        _ => graph.add_step(step)?,
                    }
                }
            };
            *graph.note(id)? = new_id;
        }
    }
    Ok(())
}

fn nodes_of(layer: Layer<'_>) -> Nodes<'_> {
    Nodes { steps: layer.steps, views: layer.views }
}

/// Whether the order of the arguments changes nothing, but for which NaN comes out.
pub fn is_commutative(op: Op) -> bool {
    use Op::*;
    matches!(op, AddI32 | MulI32 | AndI32 | OrI32 | XorI32 | MinI32S | MinI32U | MaxI32S | MaxI32U)
        || matches!(
            op,
            AddI64 | MulI64 | AndI64 | OrI64 | XorI64 | MinI64S | MinI64U | MaxI64S | MaxI64U
        )
        || matches!(op, AddF32 | MulF32 | MinF32 | MaxF32 | AddF64 | MulF64 | MinF64 | MaxF64)
}
