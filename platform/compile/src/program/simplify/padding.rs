//! Folds padding into the convolutions that read it.
//!
//! The compiler pads a tensor by filling a larger one, whose interior the layer before then writes.
//! Where the padding has to stay, at least the interior is not filled.

use yuree_vmla::unstable::{Convolution, Filter, Kind};

use super::convolutions::settle_output_strides;
use crate::program::graph::{Access, Filters, Graph, Node, Operand, Slice};
use crate::program::strided::Strided;

/// For a smaller interior than this, more layers cost more than the fill that they save.
const LEAST_SKIPPED_BYTES: usize = 4096;

/// The part of a padded tensor that is not padding: `rows` runs of `width` bytes, `pitch` apart.
#[derive(Clone, Copy)]
struct Interior {
    start: usize,
    rows: usize,
    width: usize,
    pitch: usize,
}

/// A constant that is repeated over a whole tensor.
#[derive(Clone, Copy)]
struct Fill {
    pattern: u64,
    size: usize,
}

pub fn fold(graph: &mut Graph) {
    let mut replacements = vec![None; graph.nodes.len()];
    for (tensor, uses) in graph.uses().iter().enumerate().filter(|it| it.1.len() >= 3) {
        let ((filler, filled), (writer, written)) = (uses[0], uses[1]);
        let is_padded = graph.is_temporary(tensor)
            && filled.slice == graph.whole(tensor)
            && written.writes
            && uses[2..].iter().all(|&(node, access)| node > writer && !access.writes);
        let Some((fill, interior)) = Fill::of(&graph.nodes[filler])
            .zip(Interior::written_by(&graph.nodes[writer], written))
            .filter(|_| is_padded)
        else {
            continue;
        };
        let users = Vec::from_iter(uses[1..].chunk_by(|a, b| a.0 == b.0).map(|it| it[0].0));
        let folded =
            interior.shapes(graph, &users, filled.slice).into_iter().find_map(|interior| {
                let nodes =
                    users.iter().map(|&user| interior.unpad(&graph.nodes[user], tensor, fill));
                Some((interior, nodes.collect::<Option<Vec<_>>>()?))
            });
        replacements[filler] = match folded {
            Some((interior, nodes)) => {
                graph.tensors[tensor] = interior.rows * interior.width;
                users.iter().zip(nodes).for_each(|(&user, node)| graph.nodes[user] = node);
                Some(Vec::new())
            }
            None => interior.borders(filled.slice, fill),
        };
    }
    let nodes = std::mem::take(&mut graph.nodes).into_iter().zip(replacements);
    graph.nodes = nodes.flat_map(|(node, replacement)| replacement.unwrap_or(vec![node])).collect();
}

impl Fill {
    fn of(node: &Node) -> Option<Self> {
        let Node::Strided(layer) = node else { return None };
        let view = usize::from(layer.steps.last()?.view()?);
        (layer.header.kind == Kind::Fill && layer.covers(view)).then_some(())?;
        Some(Self { pattern: layer.steps[0].constant()?, size: layer.views[view].size.into() })
    }

    fn byte(self) -> Option<i8> {
        let bytes = self.pattern.to_le_bytes();
        bytes[..self.size].iter().all(|&it| it == bytes[0]).then_some(bytes[0] as i8)
    }
}

impl Interior {
    /// With a pitch of zero if it is a single run.
    fn written_by(node: &Node, written: Access) -> Option<Self> {
        let (mut width, mut dims) = match node {
            Node::Convolution(Filters { layer, .. }) => (
                layer.pixel_bytes() as usize,
                Vec::from(layer.axes.map(|it| (it.output_stride as usize, it.pixels as usize))),
            ),
            Node::Strided(layer) => {
                let view =
                    layer.operands.iter().position(|it| it.slice() == Some(written.slice))?;
                let view = Some(layer.views[view]).filter(|it| it.is_strided())?;
                let dims = layer.header.dims().map(|dim| {
                    Some((view.strides[dim].try_into().ok()?, layer.header.sizes[dim] as usize))
                });
                (view.size.into(), dims.collect::<Option<_>>()?)
            }
            Node::Table { .. } | Node::Sum { .. } => return None,
        };
        dims.retain(|&(stride, size)| stride != 0 && size > 1);
        dims.sort_by(|a, b| b.cmp(a));
        while let Some((_, size)) = dims.pop_if(|it| it.0 == width) {
            width *= size;
        }
        let (pitch, mut rows) = dims.pop().unwrap_or((0, 1));
        while let Some((_, size)) = dims.pop_if(|it| it.0 == pitch * rows) {
            rows *= size;
        }
        dims.is_empty().then_some(Self { start: written.slice.start, rows, width, pitch })
    }

    /// A single run may be one row or many, as its readers see it.
    fn shapes(self, graph: &Graph, users: &[usize], whole: Slice) -> Vec<Self> {
        if self.pitch != 0 {
            return vec![self];
        }
        let distances = users.iter().flat_map(|&user| match &graph.nodes[user] {
            Node::Convolution(it) => it.layer.axes.map(|axis| axis.dilation as usize),
            _ => [0; 2],
        });
        let shapes =
            [2 * whole.length].into_iter().chain(distances).filter_map(|pitch| match pitch {
                _ if self.width <= pitch => Some(Self { pitch, ..self }),
                _ => self.width.is_multiple_of(pitch).then(|| Self {
                    rows: self.width / pitch,
                    width: pitch,
                    pitch,
                    ..self
                }),
            });
        shapes.collect()
    }

    /// The node as it is once `tensor` is only this interior.
    fn unpad(self, node: &Node, tensor: usize, fill: Fill) -> Option<Node> {
        let mut node = node.clone();
        match &mut node {
            Node::Convolution(filters) if filters.input.tensor == tensor => {
                self.read_with_padding(filters, fill.byte()?)?
            }
            Node::Convolution(Filters { layer, output, .. }) => {
                let size = layer.pixel_bytes() as usize;
                let mut dims = layer.axes.map(|it| (it.pixels, it.output_stride as i32));
                self.move_inside(output, size, &mut dims)?;
                layer
                    .axes
                    .iter_mut()
                    .zip(dims)
                    .for_each(|(axis, dim)| axis.output_stride = dim.1 as u32);
                settle_output_strides(layer);
            }
            Node::Strided(layer) => {
                for (view, operand) in layer.views.iter_mut().zip(&mut layer.operands) {
                    let Operand::Tensor(slice) = operand else { continue };
                    if slice.tensor == tensor {
                        let mut dims =
                            Vec::from_iter(layer.header.sizes.into_iter().zip(view.strides));
                        self.move_inside(slice, view.size.into(), &mut dims)
                            .filter(|()| view.is_strided())?;
                        view.strides.iter_mut().zip(dims).for_each(|(stride, dim)| *stride = dim.1);
                    }
                }
            }
            Node::Table { .. } | Node::Sum { .. } => return None,
        }
        Some(node)
    }

    /// Moves elements of `size` bytes, whose `dims` have a size and a stride, if all are inside.
    fn move_inside(self, slice: &mut Slice, size: usize, dims: &mut [(u32, i32)]) -> Option<()> {
        let split = |bytes: usize| [bytes / self.pitch, bytes % self.pitch];
        let join = |[row, column]: [usize; 2]| row * self.width + column;
        let first = split(slice.start.checked_sub(self.start)?);
        let mut last = first;
        for (count, stride) in dims {
            let step = split((*stride).try_into().ok()?);
            last = [0, 1].map(|axis| last[axis] + step[axis] * (*count as usize - 1));
            *stride = join(step) as i32;
        }
        (slice.start, slice.length) = (join(first), join(last) - join(first) + size);
        (last[0] < self.rows
            && (last[1] + size <= self.width
                || self.width == self.pitch && slice.range().end <= self.rows * self.width))
            .then_some(())
    }

    fn read_with_padding(
        self,
        Filters { layer, input, .. }: &mut Filters,
        padding: i8,
    ) -> Option<()> {
        let [pitch, width, height] = [self.pitch, self.width, self.rows].map(|it| it as i64);
        let goes_down = |distance: u32| i64::from(distance) % pitch == 0;
        let [rows, columns] = &mut layer.axes;
        // A lone dimension was put along the columns.
        if rows.pixels == 1 && goes_down(columns.stride) {
            (rows.pixels, rows.stride, rows.output_stride) =
                (columns.pixels, columns.stride, columns.output_stride);
            (columns.pixels, columns.stride) = (1, 0);
        }
        if rows.taps == 1 && goes_down(columns.dilation) {
            (rows.taps, rows.dilation, columns.taps, columns.dilation) =
                (columns.taps, columns.dilation, 1, 0);
        }
        // The corner of the first window, from that of the interior.
        let from_left_edge = input.start as i64 - self.start as i64 + (pitch - width);
        let (top, left) =
            (from_left_edge.div_euclid(pitch), from_left_edge.rem_euclid(pitch) - (pitch - width));
        let is_aligned = |distance: i64| {
            layer.filter != Filter::Depthwise || distance % i64::from(layer.run) == 0
        };
        (goes_down(rows.stride)
            && goes_down(rows.dilation)
            && top < height
            && left + i64::from(columns.reach() + layer.run) <= pitch
            && [left, width, columns.stride.into(), columns.dilation.into()]
                .into_iter()
                .all(is_aligned))
        .then_some(())?;

        [&mut rows.stride, &mut rows.dilation]
            .into_iter()
            .for_each(|it| *it = (i64::from(*it) / pitch * width) as u32);
        (rows.before, rows.length) =
            (((-top).max(0) * width) as u32, ((height - top.max(0) - 1) * width + 1) as u32);
        (columns.before, columns.length) = ((-left).max(0) as u32, (width - left.max(0)) as u32);
        layer.padding = padding;
        settle_output_strides(layer);
        (input.start, input.length) =
            ((top.max(0) * width + left.max(0)) as usize, layer.input_bytes() as usize);
        Convolution::is_valid(layer).then_some(())
    }

    /// Fills of what is before, between and after its rows.
    fn borders(self, whole: Slice, fill: Fill) -> Option<Vec<Node>> {
        let Self { start, rows, width, pitch } = self;
        let end = start + (rows - 1) * pitch + width;
        (rows * width >= LEAST_SKIPPED_BYTES && (start | width | pitch).is_multiple_of(fill.size))
            .then_some(())?;
        let parts = [
            (0..start, [1, 0]),
            (start + width..end - width, [rows - 1, pitch]),
            (end..whole.length, [1, 0]),
        ];
        let fills = parts.into_iter().filter(|it| !it.0.is_empty()).map(|(bytes, rows)| {
            Node::Strided(Strided::fill(
                Slice { start: bytes.start, length: bytes.len(), ..whole },
                fill.pattern,
                fill.size,
                rows,
            ))
        });
        Some(fills.collect())
    }
}
