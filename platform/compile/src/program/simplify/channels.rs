//! Drops channels that are the same for every input, or that nothing uses.
//!
//! Training leaves many of them in small networks. A channel runs from the convolution that makes it,
//! through any depthwise ones, to those that sum it with others, whose biases can take it in.

use yuree_vmla::unstable::{self, Convolution, Scaling};

use super::scaling::constant_result;
use crate::program::graph::{Access, Filter, Filters, Graph, Node, Slice};

/// A host's vectors have this many, and one that is not full is slower.
const GROUP: usize = 8;

/// The nodes that one set of channels runs through.
#[derive(Default)]
struct Chain {
    /// The one that makes them, then the depthwise ones.
    carriers: Vec<usize>,
    /// Those that sum them, and the value that each reads in each channel, where that is constant.
    consumers: Vec<(usize, Vec<Option<i8>>)>,
}

pub fn prune(graph: &mut Graph) {
    let uses = graph.uses();
    // Constants spread forwards and disuse backwards, so this goes on until nothing changes.
    while (0..graph.nodes.len())
        .fold(false, |any, node| prune_from(graph, &uses, node).is_some() | any)
    {}
}

fn prune_from(graph: &mut Graph, uses: &[Vec<(usize, Access)>], first: usize) -> Option<()> {
    let maker =
        filters(graph, first).filter(|it| it.layer.filter != unstable::Filter::Depthwise)?;
    let (count, mut chain) = (maker.filters.len(), Chain::default());
    let values =
        Vec::from_iter(maker.filters.iter().map(|it| constant_result(&maker.layer, it, None)));
    chain.follow(graph, uses, first, &values)?;

    let is_needed = |channel: usize| {
        chain.consumers.iter().any(|(node, values)| {
            let all = filters(graph, *node).into_iter().flat_map(|it| &it.filters);
            let mut weights = all.flat_map(|it| it.weights.iter().skip(channel).step_by(count));
            values[channel].is_none() && weights.any(|&it| it != 0)
        })
    };
    let mut is_kept = Vec::from_iter((0..count).map(is_needed));
    let needed = is_kept.iter().filter(|&&it| it).count();
    let kept = Some(needed.max(1).next_multiple_of(GROUP)).filter(|&kept| kept < count)?;
    is_kept.iter_mut().filter(|it| !**it).take(kept - needed).for_each(|it| *it = true);

    let shrink = |bytes: usize| bytes / count * kept;
    for (node, values) in &chain.consumers {
        let Node::Convolution(consumer) = &mut graph.nodes[*node] else { continue };
        consumer.filters.iter_mut().for_each(|filter| drop_terms(filter, &is_kept, values));
        shrink_input(consumer, shrink);
    }
    for &node in &chain.carriers {
        let Node::Convolution(carrier) = &mut graph.nodes[node] else { continue };
        let mut is_kept = is_kept.iter();
        carrier.filters.retain(|_| is_kept.next() == Some(&true));
        carrier.layer.filters = kept as u32;
        carrier
            .layer
            .axes
            .iter_mut()
            .for_each(|it| it.output_stride = shrink(it.output_stride as usize) as u32);
        carrier.output.length = shrink(carrier.output.length);
        graph.tensors[carrier.output.tensor] = carrier.output.length;
        if node != first {
            shrink_input(carrier, shrink);
        }
    }
    Some(())
}

impl Chain {
    /// Adds a carrier, whose channels have `values`, and all that read them.
    fn follow(
        &mut self,
        graph: &Graph,
        uses: &[Vec<(usize, Access)>],
        node: usize,
        values: &[Option<i8>],
    ) -> Option<()> {
        let Filters { layer, output, .. } = filters(graph, node)?;
        let is_dense = output.length == layer.pixels() as usize * values.len()
            && layer.scaling != Scaling::None;
        (is_dense && graph.is_temporary(output.tensor) && *output == graph.whole(output.tensor))
            .then_some(())?;
        self.carriers.push(node);
        for &(user, access) in uses[output.tensor].iter().filter(|it| it.0 != node) {
            let reader = filters(graph, user)
                .filter(|it| !access.writes && is_aligned(&it.layer, it.input, values.len()))?;
            let seen = values.iter().map(|it| {
                it.filter(|&value| !reader.layer.pads() || value == reader.layer.padding)
            });
            if reader.layer.filter == unstable::Filter::Depthwise {
                (reader.filters.len() == values.len()).then_some(())?;
                let results = reader
                    .filters
                    .iter()
                    .zip(seen)
                    .map(|(filter, value)| constant_result(&reader.layer, filter, value));
                self.follow(graph, uses, user, &Vec::from_iter(results))?;
            } else {
                self.consumers.push((user, seen.collect()));
            }
        }
        Some(())
    }
}

fn filters(graph: &Graph, node: usize) -> Option<&Filters> {
    if let Node::Convolution(filters) = &graph.nodes[node] { Some(filters) } else { None }
}

/// Whether it reads whole pixels of so many `channels`.
fn is_aligned(layer: &Convolution, input: Slice, channels: usize) -> bool {
    let [rows, columns] = layer.axes;
    let distances = layer.axes.into_iter().flat_map(|it| [it.stride, it.dilation, it.before]);
    let mut distances =
        distances.chain([layer.run, rows.length - 1, columns.length, input.start as u32]);
    distances.all(|it| (it as usize).is_multiple_of(channels))
}

fn shrink_input(Filters { layer, input, .. }: &mut Filters, shrink: impl Fn(usize) -> usize) {
    layer.axes[0].length -= 1;
    let distances = layer
        .axes
        .iter_mut()
        .flat_map(|it| [&mut it.stride, &mut it.dilation, &mut it.before, &mut it.length]);
    distances.chain([&mut layer.run]).for_each(|it| *it = shrink(*it as usize) as u32);
    layer.axes[0].length += 1;
    (input.start, input.length) = (shrink(input.start), shrink(input.length));
}

fn drop_terms(filter: &mut Filter, is_kept: &[bool], values: &[Option<i8>]) {
    let mut channels = is_kept.iter().zip(values).cycle();
    filter.weights.retain(|&weight| match channels.next() {
        Some((false, value)) => {
            filter.bias =
                filter.bias.wrapping_add(i32::from(weight) * i32::from(value.unwrap_or(0)));
            false
        }
        _ => true,
    });
}
