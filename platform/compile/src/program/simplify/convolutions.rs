//! Turns contractions of signed bytes with constant weights into convolutions.
//!
//! What is left of the epilogue after the rescale becomes a map of its own.

use yuree_vmla::unstable::{
    self, Axis, Convolution, Factor, Kind, NO_VIEW, Numbers, Operation, Scale, Scaling, Section,
    Step, Usage,
};

use crate::program::graph::{Filter, Filters, Graph, Node, Operand};
use crate::program::strided::{Strided, replacing, result};

const NO_AXIS: Axis =
    Axis { pixels: 1, stride: 0, taps: 1, dilation: 0, before: 0, length: 1, output_stride: 0 };

pub fn convert(graph: &mut Graph) {
    for node in std::mem::take(&mut graph.nodes) {
        let converted = if let Node::Strided(layer) = &node { split(graph, layer) } else { None };
        graph.nodes.extend(converted.unwrap_or(vec![node]));
    }
}

/// Which factor and which dimensions are which.
struct Roles<'r> {
    layer: &'r Strided,
    input: Factor,
    weights: Factor,
    /// `None` if there is a single filter.
    filter_dim: Option<usize>,
    pixel_dims: Vec<usize>,
}

fn split(graph: &mut Graph, layer: &Strided) -> Option<Vec<Node>> {
    let (roles, finish) = (Roles::of(layer)?, layer.header.contraction.finish);
    let mut convolution = roles.geometry()?;
    let (filters, input) =
        (roles.filters()?, layer.operands[usize::from(roles.input.view)].slice()?);
    if finish.rescales {
        convolution.scaling =
            if finish.rounds_twice { Scaling::RoundsTwice } else { Scaling::RoundsOnce };
        convolution.zero_point = finish.zero_point;
        if finish.clamps {
            convolution.bounds = finish.bounds.map(|it| it as i32);
        }
    }
    let fits_bytes = convolution.bounds.iter().all(|&it| i8::try_from(it).is_ok());
    let finished =
        |layer: Convolution, output| Node::Convolution(Filters { layer, filters, input, output });

    if finish.target != NO_VIEW {
        let view = &layer.views[usize::from(finish.target)];
        convolution.has_words = view.size == 4;
        roles.set_output_strides(&mut convolution, |dim| view.strides[dim].try_into().ok())?;
        let output = layer.operands[usize::from(finish.target)].slice()?;
        let is_plain =
            roles.filter_dim.is_none_or(|dim| view.is_dense(dim)) && !output.overlaps(input);
        return (is_plain && convolution.is_valid() && (fits_bytes || convolution.has_words))
            .then(|| vec![finished(convolution, output)]);
    }

    convolution.has_words = !fits_bytes;
    let (size, mut strides) =
        (convolution.element_size() as usize, vec![0; layer.header.parallel.into()]);
    let mut length = size;
    for &dim in roles.filter_dim.iter().chain(roles.pixel_dims.iter().rev()) {
        strides[dim] = length;
        length *= layer.header.sizes[dim] as usize;
    }
    roles.set_output_strides(&mut convolution, |dim| strides[dim].try_into().ok())?;
    convolution.is_valid().then_some(())?;
    let (sums, mut map) = (graph.add_tensor(length), layer.section_as_map(Section::Epilogue));
    let view = map.add_view(Usage::ReadFirst, size, &strides, Operand::Tensor(sums));
    for step in map.steps.iter_mut().filter(|step| step.is_total()) {
        *step = replacing(*step, Operation::Load { view, is_signed: true }, false);
    }
    map.drop_unused_views();
    Some(vec![finished(convolution, sums), Node::Strided(map)])
}

impl<'r> Roles<'r> {
    fn of(layer: &'r Strided) -> Option<Self> {
        let (header, contraction) = (&layer.header, &layer.header.contraction);
        (header.kind == Kind::Contraction && contraction.numbers == Numbers::Bytes).then_some(())?;
        let (mut input, mut weights) = (contraction.left, contraction.right);
        if layer.operands[usize::from(weights.view)].constant().is_none() {
            (input, weights) = (weights, input);
        }
        let (filter_dims, pixel_dims): (Vec<_>, Vec<_>) = (header.parallel_dims())
            .filter(|&dim| header.sizes[dim] > 1)
            .partition(|&dim| layer.views[usize::from(weights.view)].strides[dim] != 0);
        (input.is_signed && filter_dims.len() <= 1 && pixel_dims.len() <= 2).then(|| Self {
            layer,
            input,
            weights,
            filter_dim: filter_dims.first().copied(),
            pixel_dims,
        })
    }

    /// All of the convolution that says where it reads.
    fn geometry(&self) -> Option<Convolution> {
        let (header, view) = (&self.layer.header, &self.layer.views[usize::from(self.input.view)]);
        let filters = self.filter_dim.map_or(1, |dim| header.sizes[dim]);
        let mut tap_dims =
            Vec::from_iter(header.serial_dims().filter(|&dim| header.sizes[dim] > 1));
        let (filter, run) = match self.filter_dim.map_or(0, |dim| view.strides[dim]) {
            0 => (
                unstable::Filter::Full,
                tap_dims.pop_if(|dim| view.is_dense(*dim)).map_or(1, |dim| header.sizes[dim]),
            ),
            1 => (unstable::Filter::Depthwise, filters),
            _ => return None,
        };
        (tap_dims.len() <= 2 && header.terms() <= unstable::MOST_TERMS).then_some(())?;
        let mut axes = [NO_AXIS; 2];
        for (axis, &dim) in axes.iter_mut().rev().zip(self.pixel_dims.iter().rev()) {
            (axis.pixels, axis.stride) = (header.sizes[dim], view.strides[dim].try_into().ok()?);
        }
        for (axis, &dim) in axes.iter_mut().rev().zip(tap_dims.iter().rev()) {
            (axis.taps, axis.dilation) = (header.sizes[dim], view.strides[dim].try_into().ok()?);
        }
        (axes[0].length, axes[1].length) = (axes[0].reach() + 1, axes[1].reach() + run);
        Some(Convolution {
            axes,
            run,
            filters,
            zero_point: 0,
            bounds: [i32::MIN, i32::MAX],
            filter,
            scaling: Scaling::None,
            has_words: true,
            shares_scale: false,
            padding: 0,
            unused: [0; _],
        })
    }

    fn set_output_strides(
        &self,
        convolution: &mut Convolution,
        stride: impl Fn(usize) -> Option<u32>,
    ) -> Option<()> {
        for (axis, &dim) in convolution.axes.iter_mut().rev().zip(self.pixel_dims.iter().rev()) {
            axis.output_stride = stride(dim)?;
        }
        settle_output_strides(convolution);
        Some(())
    }

    fn filters(&self) -> Option<Vec<Filter>> {
        let (layer, view) = (self.layer, usize::from(self.weights.view));
        let (bytes, terms) =
            (layer.operands[view].constant()?, layer.offsets(view, layer.header.serial_dims()));
        let (count, stride) = self
            .filter_dim
            .map_or((1, 0), |dim| (layer.header.sizes[dim], layer.views[view].strides[dim]));
        let mut columns = self.columns()?;
        if self.filter_dim != Some(layer.header.parallel_dims().end - 1) {
            columns.iter().all(|it| *it == columns[0]).then_some(())?;
            columns = vec![columns[0]; count as usize];
        }
        let filter = |([bias, multiplier, shift], number): ([i32; 3], i64)| {
            let weight = |&offset: &i64| {
                let byte = bytes[(offset + number * i64::from(stride)) as usize];
                let value =
                    if self.weights.is_signed { i16::from(byte as i8) } else { byte.into() };
                i8::try_from(value - self.weights.zero_point).ok()
            };
            let weights: Vec<i8> = terms.iter().map(weight).collect::<Option<_>>()?;
            let total: i32 = weights.iter().map(|&it| i32::from(it)).sum();
            let bias = bias.wrapping_sub(total.wrapping_mul(self.input.zero_point.into()));
            let excess = i8::try_from(shift).ok().filter(|it| (0..64).contains(it))? - 32;
            Some(Filter { bias, weights, scale: Scale { multiplier, excess } })
        };
        columns.into_iter().zip(0..).map(filter).collect()
    }

    /// The bias, the multiplier and the shift of each of the contraction's columns.
    fn columns(&self) -> Option<Vec<[i32; 3]>> {
        let (layer, contraction) = (self.layer, &self.layer.header.contraction);
        let column = layer.header.parallel_dims().end - 1;
        let mut columns =
            vec![[contraction.start as i32, 0, 0]; layer.header.sizes[column] as usize];
        let word = |bytes: &[u8], offset: usize| {
            bytemuck::pod_read_unaligned::<i32>(&bytes[offset..][..4])
        };
        if !contraction.finish.rescales {
            for addend in
                contraction.finish.addends.into_iter().filter(|&it| it != NO_VIEW).map(usize::from)
            {
                let bytes = layer.operands[addend].constant()?;
                (layer.views[addend].moving_dims() & !(1 << column) == 0).then_some(())?;
                for ([bias, ..], offset) in
                    columns.iter_mut().zip(layer.offsets(addend, column..column + 1))
                {
                    *bias = bias.wrapping_add(word(bytes, offset as usize));
                }
            }
            return Some(columns);
        }
        let (mut map, mut strides) = (layer.section_as_map(Section::Prologue), vec![0; column + 1]);
        map.header.sizes[..column].fill(1);
        strides[column] = 12;
        let mut numbers = Vec::new();
        for id in 0..map.steps.len() {
            if let Operation::Assign { value, number } = map.steps[id].operation() {
                let view = map.add_view(Usage::Write, 4, &strides, result(12 * columns.len()));
                map.steps[id] = Step::new(Operation::Store { value, view }, false);
                numbers.push(usize::from(number));
            }
        }
        map.drop_unused_views();
        for (bytes, number) in map.evaluate()?.iter().zip(numbers) {
            columns
                .iter_mut()
                .enumerate()
                .for_each(|(column, it)| it[number] = word(bytes, 12 * column));
        }
        Some(columns)
    }
}

/// Gives an axis of one pixel the stride that a dense output would have.
pub fn settle_output_strides(convolution: &mut Convolution) {
    let mut inner = convolution.pixel_bytes();
    for axis in convolution.axes.iter_mut().rev() {
        if axis.pixels == 1 {
            axis.output_stride = inner;
        }
        inner = inner.saturating_add((axis.pixels - 1).saturating_mul(axis.output_stride));
    }
}
