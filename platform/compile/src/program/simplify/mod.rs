//! Improves a graph across its layers. No step here changes a result.

mod bytewise;
mod channels;
mod convolutions;
mod copies;
mod linear_fit;
mod padding;
mod scaling;

use super::graph::Graph;

pub fn all(graph: &mut Graph) {
    drop_unused(graph);
    convolutions::convert(graph);
    copies::remove(graph);
    padding::fold(graph);
    copies::remove(graph);
    copies::store_state_early(graph);
    bytewise::split_from_reductions(graph);
    bytewise::convert(graph);
    copies::widen(graph);
    channels::prune(graph);
    scaling::choose(graph);
}

/// Drops the layers and the state that no result depends on, in this call or a later one.
fn drop_unused(graph: &mut Graph) {
    let (uses, mut is_needed) = (graph.uses(), vec![false; graph.nodes.len()]);
    let mut is_live = vec![false; graph.tensors.len()];
    let mut pending = Vec::from_iter(graph.outputs.iter().map(|port| port.slice.tensor));
    while let Some(tensor) = pending.pop() {
        if std::mem::replace(&mut is_live[tensor], true) {
            continue;
        }
        for &(node, _) in uses[tensor].iter().filter(|it| it.1.writes) {
            is_needed[node] = true;
            pending.extend(
                graph.nodes[node]
                    .accesses()
                    .iter()
                    .filter(|it| !it.writes)
                    .map(|it| it.slice.tensor),
            );
        }
    }
    graph.state.retain(|state| is_live[state.tensor]);
    retain(graph, &is_needed);
}

fn retain(graph: &mut Graph, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    graph.nodes.retain(|_| is_kept.next() == Some(&true));
}
