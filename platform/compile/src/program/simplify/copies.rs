//! Removes copies, by putting a tensor where it is copied from or where it is copied to, and
//! orders and speeds up those that stay.

use yuree_vmla::unstable::format::ALIGNMENT;
use yuree_vmla::unstable::{Kind, Operation, View};

use crate::program::graph::{Access, Graph, Node, Slice, TensorId};
use crate::program::strided::{Strided, replacing};

type Uses = Vec<Vec<(usize, Access)>>;

pub fn remove(graph: &mut Graph) {
    let (mut uses, mut is_kept) = (graph.uses(), vec![true; graph.nodes.len()]);
    for (index, is_kept) in is_kept.iter_mut().enumerate() {
        let Node::Strided(layer) = &graph.nodes[index] else { continue };
        let Some((source, target)) =
            layer.as_plain_copy().and_then(|(from, to)| Some((from.slice()?, to)))
        else {
            continue;
        };
        let copy = Copy { graph, uses: &uses, index, source, target };
        let (tensor, place) = match () {
            _ if source.tensor == target.tensor => continue,
            _ if copy.can_read_source() => (target.tensor, source),
            _ if copy.can_write_target() => (source.tensor, target),
            _ => continue,
        };
        *is_kept = false;
        [source, target].iter().for_each(|it| uses[it.tensor].retain(|it| it.0 != index));
        move_into(graph, &mut uses, tensor, place);
    }
    super::retain(graph, &is_kept);
}

struct Copy<'c> {
    graph: &'c Graph,
    uses: &'c Uses,
    index: usize,
    source: Slice,
    target: Slice,
}

impl Copy<'_> {
    /// Whether the target's users could use the source instead.
    fn can_read_source(&self) -> bool {
        let Self { graph, uses, index, source, target } = *self;
        let users = &uses[target.tensor];
        let is_unchanged = users.iter().all(|it| it.0 == index || !it.1.writes)
            && !self.is_touched(source, index + 1..=self.last_use(target.tensor), |it| it.writes);
        // An input that is updated in place is not needed again.
        let is_taken_over = !graph.is_state(source.tensor) && self.last_use(source.tensor) == index;
        self.can_move(target, source)
            && !graph.is_input(target.tensor)
            && users.first().is_some_and(|it| it.0 == index)
            && (is_unchanged || is_taken_over)
    }

    /// Whether the source's writers could write the target instead.
    fn can_write_target(&self) -> bool {
        let Self { graph, uses, index, source, target } = *self;
        let (first, last) = (uses[source.tensor][0].0, self.last_use(source.tensor));
        self.can_move(source, target)
            && !graph.is_input(source.tensor)
            && uses[source.tensor].iter().all(|it| it.0 < index || !it.1.writes)
            && !uses[target.tensor]
                .iter()
                .any(|it| (first..index).contains(&it.0) && it.1.slice.overlaps(target))
            && !self.is_touched(target, index + 1..=last, |it| it.writes)
    }

    fn can_move(&self, slice: Slice, place: Slice) -> bool {
        slice == self.graph.whole(slice.tensor)
            && !self.graph.is_state(slice.tensor)
            && (!self.graph.is_output(slice.tensor) || place.start.is_multiple_of(ALIGNMENT))
    }

    fn is_touched(
        &self,
        slice: Slice,
        nodes: std::ops::RangeInclusive<usize>,
        how: impl Fn(&Access) -> bool,
    ) -> bool {
        self.uses[slice.tensor].iter().any(|(node, access)| {
            nodes.contains(node) && how(access) && access.slice.overlaps(slice)
        })
    }

    fn last_use(&self, tensor: TensorId) -> usize {
        if self.graph.is_output(tensor) {
            usize::MAX
        } else {
            self.uses[tensor].last().map_or(0, |it| it.0)
        }
    }
}

fn move_into(graph: &mut Graph, uses: &mut Uses, tensor: TensorId, place: Slice) {
    let relocate = |slice: &mut Slice| {
        if slice.tensor == tensor {
            (slice.tensor, slice.start) = (place.tensor, place.start + slice.start);
        }
    };
    graph.outputs.iter_mut().for_each(|port| relocate(&mut port.slice));
    for (node, mut access) in std::mem::take(&mut uses[tensor]) {
        graph.nodes[node].slices_mut().into_iter().for_each(relocate);
        relocate(&mut access.slice);
        uses[place.tensor].push((node, access));
    }
    uses[place.tensor].sort_by_key(|it| it.0);
}

/// Moves each copy into the state as early as it can go, so that its source is not kept waiting.
pub fn store_state_early(graph: &mut Graph) {
    for index in 0..graph.nodes.len() {
        let own = graph.nodes[index].accesses();
        let is_copy =
            matches!(&graph.nodes[index], Node::Strided(it) if it.header.kind == Kind::Copy);
        if !is_copy || !own.iter().any(|it| it.writes && graph.is_state(it.slice.tensor)) {
            continue;
        }
        let conflicts = |other: &Access| {
            own.iter().any(|it| (it.writes || other.writes) && it.slice.overlaps(other.slice))
        };
        let last = graph.nodes[..index].iter().rposition(|it| it.accesses().iter().any(conflicts));
        graph.nodes[last.map_or(0, |it| it + 1)..=index].rotate_right(1);
    }
}

/// Has each copy and fill move the widest elements that its runs are made of.
pub fn widen(graph: &mut Graph) {
    for node in &mut graph.nodes {
        let Node::Strided(Strided { header, views, steps, .. }) = node else { continue };
        let (column, Some(&View { size, .. })) = (header.parallel_dims().end - 1, views.last())
        else {
            continue;
        };
        let run = u64::from(header.sizes[column]) * u64::from(size);
        let wider =
            [8, 4, 2].into_iter().find(|&wider| wider > size && run.is_multiple_of(wider.into()));
        let is_plain = matches!(header.kind, Kind::Fill | Kind::Copy)
            && views.iter().all(|it| it.size == size && it.is_dense(column));
        let Some(wider) = wider.filter(|_| is_plain) else { continue };
        header.sizes[column] = (run / u64::from(wider)) as u32;
        header.slots = header.slots.max(steps[0].slot + 2);
        views.iter_mut().for_each(|view| (view.size, view.strides[column]) = (wider, wider.into()));
        let operation = match steps[0].operation() {
            Operation::Constant(bits) => {
                Operation::Constant(u64::from_le_bytes(std::array::from_fn(|at| {
                    bits.to_le_bytes()[at % usize::from(size)]
                })))
            }
            load => load,
        };
        steps[0] = replacing(steps[0], operation, wider == 8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::graph::{Operand, State};

    #[test]
    fn state_is_stored_once_its_old_and_new_values_allow() {
        let mut graph = Graph::default();
        let [state, window, old, result] = [8; 4].map(|length| graph.add_tensor(length));
        graph.state.push(State { tensor: state.tensor, initial: vec![0; 8] });
        let copy = |source, target| Node::Strided(Strided::copy(Operand::Tensor(source), target));
        graph.nodes =
            vec![copy(state, window), copy(state, old), copy(window, result), copy(window, state)];
        store_state_early(&mut graph);
        let targets = Vec::from_iter(graph.nodes.iter().map(|it| it.accesses()[1].slice.tensor));
        assert_eq!(targets, [window, old, state, result].map(|it| it.tensor));
    }
}
