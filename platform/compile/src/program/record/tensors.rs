//! Undoes the compiler's memory plan: finds the tensors that share each allocation.
//!
//! Each write starts a tensor, and a read joins all those whose bytes it may see. Tensors that are
//! joined keep their distances, so every read sees what it did before.

use std::collections::HashMap;

use petgraph::unionfind::UnionFind;
use rangemap::RangeMap;
use yuree_vmla::unstable::Usage;

use super::device::{Noted, Recording};
use super::state::Piece;
use crate::program::graph::{Graph, Node, Operand, Slice, State};
use crate::program::strided::Strided;

/// One access of some bytes of an allocation, which is numbered as it is made.
type Version = usize;

#[derive(Default)]
struct Versions {
    slices: Vec<Slice>,
    tensors: UnionFind<Version>,
    /// For each allocation, the writes that may have been the last to each byte.
    visible: HashMap<usize, RangeMap<usize, Vec<Version>>>,
}

/// Gives the graph without its ports, and the slices of its inputs and of its results.
pub fn separate(mut recording: Recording, pieces: &[Piece]) -> (Graph, [Vec<Slice>; 2]) {
    let (call, mut versions) = (recording.calls.swap_remove(1), Versions::default());
    let inputs = Vec::from_iter(call.inputs.iter().map(|&slice| versions.write(slice, true)));
    let before = Vec::from_iter(pieces.iter().map(|piece| versions.write(piece.before, true)));
    let mut layers = Vec::from_iter(call.layers.into_iter().map(|noted| versions.follow(noted)));
    let outputs = Vec::from_iter(call.outputs.iter().map(|&slice| versions.read(slice)));
    let after = Vec::from_iter(pieces.iter().map(|piece| versions.read(piece.after)));

    let mut graph = Graph::default();
    let slices = versions.place(&mut graph);
    for (layer, versions) in &mut layers {
        for (operand, version) in layer.operands.iter_mut().zip(versions) {
            *operand = version.map_or(operand.clone(), |version| Operand::Tensor(slices[version]));
        }
    }
    // Ports and new state go through copies, which is always right. Most are removed again.
    let copy = |graph: &mut Graph, source: Slice, target: Slice| {
        let copy = (source != target && source.length != 0)
            .then(|| Strided::copy(Operand::Tensor(source), target));
        graph.nodes.extend(copy.map(Node::Strided));
    };
    let through_copies = |graph: &mut Graph, versions: &[Version], is_read: bool| {
        Vec::from_iter(versions.iter().map(|&version| {
            let (old, new) = (slices[version], graph.add_tensor(slices[version].length));
            if is_read {
                copy(graph, old, new)
            } else {
                copy(graph, new, old)
            }
            new
        }))
    };
    let inputs = through_copies(&mut graph, &inputs, false);
    graph.nodes.extend(layers.into_iter().map(|it| Node::Strided(it.0)));
    let outputs = through_copies(&mut graph, &outputs, true);
    for ((piece, &before), &after) in pieces.iter().zip(&before).zip(&after) {
        let before = slices[before];
        copy(&mut graph, slices[after], before);
        if !graph.is_state(before.tensor) {
            graph.state.push(State {
                tensor: before.tensor,
                initial: vec![0; graph.tensors[before.tensor]],
            });
        }
        let kept = graph.state.iter_mut().filter(|it| it.tensor == before.tensor);
        kept.for_each(|it| it.initial[before.range()].copy_from_slice(&piece.initial));
    }
    (graph, [inputs, outputs])
}

impl Versions {
    /// Gives the layer with its constants, and the version of each of its other operands.
    fn follow(&mut self, Noted { mut layer, values }: Noted) -> (Strided, Vec<Option<Version>>) {
        for (operand, value) in layer.operands.iter_mut().zip(values) {
            *operand = value.map_or(operand.clone(), Operand::Constant);
        }
        let slices = Vec::from_iter(
            layer.operands.iter().enumerate().filter_map(|(view, it)| Some((view, it.slice()?))),
        );
        let mut versions = vec![None; layer.views.len()];
        for &(view, slice) in slices.iter().filter(|it| layer.views[it.0].usage != Usage::Write) {
            versions[view] = Some(self.read(slice));
        }
        for &(view, slice) in slices.iter().filter(|it| layer.views[it.0].usage.writes()) {
            let written = self.write(slice, layer.covers(view));
            // A layer may rely on reading what it writes, as a scan does.
            for &(other, _) in slices.iter().filter(|it| it.1.overlaps(slice)) {
                if let Some(read) =
                    versions[other].filter(|_| layer.views[other].usage != Usage::Gather)
                {
                    self.tensors.union(written, read);
                }
            }
            versions[view] = Some(written);
        }
        (layer, versions)
    }

    fn add(&mut self, slice: Slice) -> Version {
        self.slices.push(slice);
        self.tensors.new_set()
    }

    fn read(&mut self, slice: Slice) -> Version {
        let version = self.add(slice);
        for (_, writes) in self.visible.entry(slice.tensor).or_default().overlapping(slice.range())
        {
            writes.iter().for_each(|&write| _ = self.tensors.union(version, write));
        }
        version
    }

    /// One that is not `whole` lets earlier ones show through.
    fn write(&mut self, slice: Slice, is_whole: bool) -> Version {
        let (version, range) = (self.add(slice), slice.range());
        let visible = self.visible.entry(slice.tensor).or_default();
        if range.is_empty() {
            return version;
        }
        let earlier = Vec::from_iter(visible.overlapping(&range).filter(|_| !is_whole).map(
            |(part, writes)| {
                (
                    part.start.max(range.start)..part.end.min(range.end),
                    [&writes[..], &[version]].concat(),
                )
            },
        ));
        visible.insert(range, vec![version]);
        visible.extend(earlier);
        version
    }

    /// Adds the tensors to `graph`, and gives each version's slice of its own.
    fn place(self, graph: &mut Graph) -> Vec<Slice> {
        let (labels, mut hulls) = (self.tensors.into_labeling(), HashMap::new());
        for (&label, slice) in labels.iter().zip(&self.slices) {
            let hull = hulls.entry(label).or_insert(slice.range());
            *hull = hull.start.min(slice.start)..hull.end.max(slice.range().end);
        }
        let mut tensors = HashMap::new();
        Vec::from_iter(labels.iter().zip(&self.slices).map(|(label, slice)| {
            let tensor = *tensors
                .entry(label)
                .or_insert_with(|| graph.add_tensor(hulls[label].len()).tensor);
            Slice { tensor, start: slice.start - hulls[label].start, ..*slice }
        }))
    }
}
