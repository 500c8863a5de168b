//! Joins the layers of two boxes of workgroups, where the second carries on from the first.

use crate::layer::{Layer, MOST_DIMS, arrange};
use crate::lift::list::List;
use crate::observer::{Obstacle, require};

/// The first box's layers start at `first`, and the second's go from `second` to the end.
#[inline(never)]
pub fn join(list: &mut List<'_>, first: usize, second: usize) -> Result<(), Obstacle> {
    require(list.len() - second == second - first, Obstacle::RAGGED)?;
    for (index, other) in (first..second).zip(second..) {
        let (layer, next) = (list.get(index)?, list.get(other)?);
        let is_alike =
            (layer.header.kind, layer.header.section_ends, layer.steps, layer.views.len())
                == (next.header.kind, next.header.section_ends, next.steps, next.views.len());
        let mut dims = layer.header.parallel_dims().filter(|_| is_alike);
        let (dim, size) = dims
            .find_map(|dim| Some((dim, joined_size(layer, next, dim)?)))
            .ok_or(Obstacle::RAGGED)?;
        let ascends = layer.header.ascends && next.header.ascends && dim == 0;
        // A scatter's order is part of its meaning.
        require(dim == 0 || layer.header.kind != crate::layer::Kind::Scatter, Obstacle::RAGGED)?;

        let layer = list.get_mut(index)?;
        layer.header.sizes[dim] = size;
        let serial = layer.header.serial_dims().fold(0, |dims, dim| dims | 1 << dim);
        require(arrange(layer.header, layer.views, serial), Obstacle::TOO_LARGE)?;
        layer.header.ascends &= ascends;
    }
    list.truncate(second);
    Ok(())
}

/// The size of `dim` for both, if `next` is more of `layer` along it.
fn joined_size(layer: Layer<'_>, next: Layer<'_>, dim: usize) -> Option<u32> {
    // A single position has no dimension.
    let is_single = match [layer.header.rank, layer.header.parallel].map(|it| it.wrapping_sub(1)) {
        fewer if fewer == [next.header.rank, next.header.parallel] => true,
        _ if (layer.header.rank, layer.header.parallel)
            == (next.header.rank, next.header.parallel) =>
        {
            false
        }
        _ => return None,
    };
    let pairs = || {
        (0..MOST_DIMS)
            .filter(|&it| it != dim)
            .map(|it| (it, it - usize::from(is_single && it > dim)))
    };
    let size = layer.header.sizes[dim];
    pairs()
        .all(|(ours, theirs)| layer.header.sizes[ours] == next.header.sizes[theirs])
        .then_some(())?;
    for (view, other) in layer.views.iter().zip(next.views) {
        let mut expected = *view;
        expected.base = view.base.checked_add(i64::from(view.strides[dim]) * i64::from(size))?;
        if is_single {
            expected.strides = [0; _];
            pairs().for_each(|(ours, theirs)| expected.strides[theirs] = view.strides[ours]);
        }
        (expected == *other).then_some(())?;
    }
    size.checked_add(if is_single { 1 } else { next.header.sizes[dim] }).filter(|&it| it < 1 << 31)
}
