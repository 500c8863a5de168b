//! Improves the layers of a list, by reading them back into the graph and emitting them again.

mod contraction;
mod finish;
mod folds;
mod fuse;
mod import;
mod join;
mod slots;

pub(super) use fuse::fuse;
pub(super) use join::join;

use super::lifter::Lifter;
use super::list::LayerMut;
use crate::layer::{Kind, Operation, ensure_columns, permute};
use crate::observer::{Obstacle, require};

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
        require(ensure_columns(layer.header, layer.views), Obstacle::TOO_LARGE)?;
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
