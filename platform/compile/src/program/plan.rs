//! Gives each tensor, and each layer's scratch, its place in the arena.
//!
//! Two that are alive at once must lie apart, unless one is the output of the layer that uses the
//! other up. The state comes first, and stays.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use yuree_vmla::unstable::compact;
use yuree_vmla::unstable::format::ALIGNMENT;

use super::graph::{Graph, Node, Slice};
use super::strided::Strided;

/// A host's vectors are slower where they straddle two lines of its cache.
const CACHE_LINE: usize = 64;
/// With fewer bytes than this, a tensor is not worth aligning so.
const LEAST_LINED_BYTES: usize = 16 << 10;
/// For the values of a strided layer's steps. More would buy little speed.
const MOST_LANE_BYTES: usize = 1024;
/// How many times the block that ends highest is moved up the order, to find a smaller plan.
const ROUNDS: usize = 64;

pub struct Plan {
    /// The offset of each tensor, and after those of each node's scratch.
    offsets: Vec<usize>,
    tensors: usize,
    pub bytes: usize,
}

struct Block {
    length: usize,
    /// Node `n` runs at time `n + 1`.
    life: RangeInclusive<usize>,
    /// Other blocks, and the offsets from each that this one may not have.
    conflicts: Vec<(usize, Range<isize>)>,
}

impl Plan {
    pub fn of(graph: &Graph) -> Self {
        let (mut offsets, mut floor) = (vec![None; graph.tensors.len() + graph.nodes.len()], 0);
        for state in &graph.state {
            offsets[state.tensor] = Some(floor);
            floor += state.initial.len().next_multiple_of(ALIGNMENT);
        }
        let blocks = blocks(graph);
        let in_time = Vec::from_iter(
            (0..blocks.len()).filter(|&it| offsets[it].is_none() && blocks[it].length != 0),
        );
        let mut by_size = in_time.clone();
        by_size.sort_by_key(|&it| Reverse(blocks[it].length));

        let mut best: Option<Self> = None;
        for mut order in [by_size, in_time] {
            for round in 0..ROUNDS.min(order.len()).max(1) {
                let offsets = place(&blocks, &order, floor, offsets.clone());
                let end = |block: usize| offsets[block] + blocks[block].length;
                let highest = (0..order.len()).max_by_key(|&it| end(order[it]));
                let bytes = highest.map_or(floor, |it| end(order[it]));
                if let Some(highest) = highest {
                    order[highest * (round % 4) / 4..=highest].rotate_right(1);
                }
                if best.as_ref().is_none_or(|best| bytes < best.bytes) {
                    best = Some(Self { offsets, tensors: graph.tensors.len(), bytes });
                }
            }
        }
        best.unwrap_or(Self { offsets: Vec::new(), tensors: 0, bytes: 0 })
    }

    pub fn start(&self, slice: Slice) -> usize {
        self.offsets[slice.tensor] + slice.start
    }

    pub fn scratch(&self, node: usize) -> usize {
        self.offsets[self.tensors + node]
    }
}

pub fn scratch_bytes(node: &Node) -> usize {
    match node {
        Node::Strided(Strided { header, .. }) => {
            let columns = header.sizes[compact::strip_dim(header)];
            let most = (MOST_LANE_BYTES / compact::scratch_bytes(header, 1)) as u32;
            // Strips of equal length take the least memory for their number.
            let lanes = columns.div_ceil(columns.div_ceil(most.min(compact::MOST_LANES)));
            8 * header.words() + compact::scratch_bytes(header, lanes)
        }
        Node::Convolution(filters) => filters.layer.scratch_bytes() as usize,
        Node::Table { .. } | Node::Sum { .. } => 0,
    }
}

/// Puts each block as low as it can go, in turn.
fn place(
    blocks: &[Block],
    order: &[usize],
    floor: usize,
    mut offsets: Vec<Option<usize>>,
) -> Vec<usize> {
    for &index in order {
        let block = &blocks[index];
        let mut taken = Vec::from_iter(block.conflicts.iter().filter_map(|(other, range)| {
            offsets[*other].map(|offset| [range.start, range.end].map(|it| it + offset as isize))
        }));
        taken.sort_unstable();
        let alignment = if block.length >= LEAST_LINED_BYTES { CACHE_LINE } else { ALIGNMENT };
        let offset =
            taken.into_iter().fold(floor.next_multiple_of(alignment), |offset, [start, end]| {
                if (start..end).contains(&(offset as isize)) {
                    (end as usize).next_multiple_of(alignment)
                } else {
                    offset
                }
            });
        offsets[index] = Some(offset);
    }
    offsets.into_iter().map(Option::unwrap_or_default).collect()
}

fn blocks(graph: &Graph) -> Vec<Block> {
    let block = |length, life| Block { length, life, conflicts: Vec::new() };
    let mut blocks = Vec::from_iter(graph.uses().iter().enumerate().map(|(tensor, uses)| {
        let mut times =
            Vec::from_iter([uses.first(), uses.last()].into_iter().flatten().map(|it| it.0 + 1));
        times.extend(graph.is_input(tensor).then_some(0));
        times.extend(graph.is_output(tensor).then_some(graph.nodes.len() + 1));
        match times.iter().min().zip(times.iter().max()) {
            Some((&first, &last)) if !graph.is_state(tensor) => {
                block(graph.tensors[tensor], first..=last)
            }
            _ => block(0, 0..=0),
        }
    }));
    blocks.extend(
        graph.nodes.iter().zip(1..).map(|(node, time)| block(scratch_bytes(node), time..=time)),
    );

    let mut order = Vec::from_iter((0..blocks.len()).filter(|&it| blocks[it].length != 0));
    order.sort_by_key(|&it| (*blocks[it].life.start(), it));
    let mut alive = Vec::<usize>::new();
    for later in order {
        let (birth, length) = (*blocks[later].life.start(), blocks[later].length as isize);
        alive.retain(|&it| *blocks[it].life.end() >= birth);
        for &earlier in &alive {
            let mut taken = 1 - length..blocks[earlier].length as isize;
            if *blocks[earlier].life.end() == birth
                && let Some(node) = graph.nodes.get(birth.wrapping_sub(1))
                && let Some(narrower) = in_place(node, earlier, later)
            {
                taken = narrower.start.max(taken.start)..narrower.end.min(taken.end);
            }
            blocks[earlier].conflicts.push((later, 1 - taken.end..1 - taken.start));
            blocks[later].conflicts.push((earlier, taken));
        }
        alive.push(later);
    }
    blocks
}

/// The offsets of the tensor that `node` writes, from one that it reads, at which it would write over
/// bytes that it has yet to read. `None` for all at which the two overlap.
fn in_place(node: &Node, read: usize, written: usize) -> Option<Range<isize>> {
    let accesses = node.accesses();
    let (output, inputs) = accesses.split_last()?;
    let mut inputs = inputs.iter().map(|it| it.slice).filter(|it| it.tensor == read);
    let input =
        inputs.next().filter(|_| inputs.next().is_none() && output.slice.tensor == written)?;
    let [most, least] = match node {
        Node::Strided(_) => return None,
        Node::Convolution(filters) => filters.layer.overlap_limits().map(|it| it as isize),
        Node::Table { .. } | Node::Sum { .. } => [0, input.length as isize],
    };
    let shift = input.start as isize - output.slice.start as isize;
    Some(most + 1 + shift..least + shift)
}
