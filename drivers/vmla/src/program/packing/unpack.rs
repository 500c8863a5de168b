//! Turns a stored convolution back into a layer, for a host's kernels.
//!
//! The layer's buffers are its constants, its input and its output. It cannot pad its input or write
//! over it, so such an input is first copied to a stage.

use core::cell::Cell;

use yuree_core::memory::Span;

use crate::layer::{
    Contraction, Convolution, Factor, Filter, Form, Header, Kind, Layer, Numbers, Operation, Scale,
    Scaling, Step, Usage, View,
};

const CONSTANTS: u8 = 0;
const INPUT: u8 = 1;
const OUTPUT: u8 = 2;
/// The constants are so many arrays of a word for each filter, and then the weights.
const ARRAYS: usize = 3;

/// Where an input goes on the stage.
#[derive(Clone, Copy)]
pub struct Staging {
    rows: usize,
    /// The bytes in a row of the input, and in one of the stage.
    width: usize,
    pitch: usize,
    /// The rows of padding above it, and the bytes to its left.
    before: [usize; 2],
    padded_rows: usize,
}

impl Staging {
    /// `None` if it pads an input that is not made of whole rows.
    pub fn of(convolution: &Convolution) -> Option<Self> {
        let [rows, columns] = &convolution.axes;
        if !convolution.pads() {
            let width = convolution.input_bytes() as usize;
            return Some(Self { rows: 1, width, pitch: width, before: [0; 2], padded_rows: 1 });
        }
        let width = columns.length;
        let distances = [rows.stride, rows.dilation, rows.before, rows.length - 1];
        let pitch = (columns.reach() + convolution.run).max(columns.before + width);
        let padded_rows = rows.reach().max(rows.before + rows.length - 1) / width + 1;
        let is_small =
            padded_rows.checked_mul(pitch).is_some_and(|it| it < Convolution::MOST_BYTES);
        (is_small && distances.iter().all(|it| it % width == 0)).then_some(Self {
            rows: ((rows.length - 1) / width + 1) as usize,
            width: width as usize,
            pitch: pitch as usize,
            before: [rows.before / width, columns.before].map(|it| it as usize),
            padded_rows: padded_rows as usize,
        })
    }

    pub fn bytes(&self) -> usize {
        self.padded_rows * self.pitch
    }

    pub fn copy(&self, input: Span<'_>, padding: i8, stage: &mut [u8]) -> Option<()> {
        let (stage, mut end) = (stage.get_mut(..self.bytes())?, 0);
        for row in 0..self.rows {
            let start = (self.before[0] + row) * self.pitch + self.before[1];
            stage[end..start].fill(padding as u8);
            end = start + self.width;
            let from = input.slice((row * self.width) as u64, self.width as u64).ok()?;
            Span::of_cells(Cell::from_mut(&mut stage[start..end]).as_slice_of_cells())
                .copy_from(from)
                .ok()?;
        }
        stage[end..].fill(padding as u8);
        Some(())
    }
}

/// The size of the [`constants`].
pub fn bytes(convolution: &Convolution) -> usize {
    convolution.filters as usize * (4 * ARRAYS + convolution.terms() as usize)
}

/// Writes the biases, the multipliers, the shifts and the weights.
pub fn constants(convolution: &Convolution, weights: &[u8], scales: &[u8], to: &mut [u8]) {
    let (filters, [filter_stride, term_stride]) =
        (convolution.filters, weight_strides(convolution));
    let (arrays, unpacked) = to.split_at_mut(4 * ARRAYS * filters as usize);
    let (arrays, scales) =
        (arrays.as_chunks_mut::<4>().0, bytemuck::cast_slice::<_, Scale>(scales));
    for filter in 0..filters {
        let word = |array: u32| (array * filters + filter) as usize;
        arrays[word(0)].copy_from_slice(&weights[convolution.bias_offset(filter)..][..4]);
        if let Some(&scale) = scales.get(filter as usize).or(scales.first()) {
            arrays[word(1)] = scale.multiplier.to_le_bytes();
            arrays[word(2)] = scale.shift().to_le_bytes();
        }
        for (term, offset) in (0..).zip(convolution.weight_offsets(filter)) {
            unpacked[(filter * filter_stride + term * term_stride) as usize] = weights[offset];
        }
    }
}

fn weight_strides(convolution: &Convolution) -> [u32; 2] {
    if is_dot(convolution) { [convolution.terms(), 1] } else { [1, convolution.filters] }
}

fn is_dot(convolution: &Convolution) -> bool {
    convolution.filter == Filter::Dense
        && u64::from(convolution.pixels()) <= Contraction::FEW_ROWS
        && u64::from(convolution.terms()) >= Contraction::LEAST_DOT_BYTES
}

/// A dimension's size, and its strides in the input, the weights and the output.
type Dim = (u32, [u32; 3]);

/// Gives `use_layer` the layer, which reads the stage if there is `staging`.
pub fn with_layer<R>(
    convolution: &Convolution,
    staging: Option<Staging>,
    use_layer: impl FnOnce(Layer<'_>) -> R,
) -> R {
    let Convolution { axes: [rows, columns], filters, filter, scaling, .. } = *convolution;
    let down = |bytes: u32| match staging {
        Some(Staging { width, pitch, .. }) if width != pitch => bytes / width as u32 * pitch as u32,
        _ => bytes,
    };
    let (is_depthwise, [filter_stride, term_stride]) =
        (filter == Filter::Depthwise, weight_strides(convolution));
    let run = convolution.terms() / convolution.taps();
    let mut dims = heapless::Vec::<Dim, 6>::new();
    extend_merging(
        &mut dims,
        &[
            (rows.pixels, [down(rows.stride), 0, rows.output_stride]),
            (columns.pixels, [columns.stride, 0, columns.output_stride]),
        ],
    );
    let column = dims.len();
    dims.extend([(filters, [is_depthwise.into(), filter_stride, convolution.element_size()])]);
    extend_merging(
        &mut dims,
        &[
            (rows.taps, [down(rows.dilation), term_stride * run * columns.taps, 0]),
            (columns.taps, [columns.dilation, term_stride * run, 0]),
            (run, [1, term_stride, 0]),
        ],
    );
    dims.extend((dims.len() == column + 1).then_some((1, [1, term_stride, 0])));

    let mut header = Header::new(&dims.iter().map(|it| it.0).collect::<heapless::Vec<_, 6>>());
    let strides =
        |view: usize| core::array::from_fn(|dim| dims.get(dim).map_or(0, |it| it.1[view] as i32));
    let array = |number: usize| {
        let strides = core::array::from_fn(|dim| if dim == column { 4 } else { 0 });
        View::new(CONSTANTS, 4, Usage::Read, 4 * number as i64 * i64::from(filters), strides)
    };
    let views = [
        array(0),
        array(1),
        array(2),
        View::new(INPUT, 1, Usage::Read, 0, strides(0)),
        View::new(CONSTANTS, 1, Usage::Read, array(ARRAYS).base, strides(1)),
        View::new(OUTPUT, convolution.element_size() as u8, Usage::Write, 0, strides(2)),
    ];
    let mut contraction = Contraction::new(Numbers::Bytes, [3, 4].map(Factor::plain));
    contraction.form = match is_dot(convolution) {
        true => Form::Dot,
        false if is_depthwise => Form::Depthwise,
        false => Form::Matrix,
    };
    let (finish, mut steps) = (&mut contraction.finish, heapless::Vec::<Step, 6>::new());
    finish.target = 5;
    if scaling == Scaling::None {
        finish.addends[0] = 0;
    } else {
        (finish.rescales, finish.rounds_twice) = (true, scaling != Scaling::RoundsOnce);
        (finish.zero_point, finish.clamps) = (convolution.zero_point, true);
        finish.bounds = convolution.bounds.map(|it| it as u32);
        for number in 0..ARRAYS as u8 {
            let mut load = Step::new(Operation::Load { view: number, is_signed: true }, false);
            load.slot = ARRAYS as u8;
            load.set_moving_dims(1 << column);
            steps.extend([
                load,
                Step::new(Operation::Assign { value: steps.len() as u16, number }, false),
            ]);
        }
    }
    (header.kind, header.contraction, header.parallel) =
        (Kind::Contraction, contraction, column as u8 + 1);
    (header.view_count, header.slots) = (views.len() as u8, ARRAYS as u8 + 1);
    header.section_ends[1..].fill(steps.len() as u16);
    use_layer(Layer { header: &header, views: &views, steps: &steps })
}

/// Leaves out a dimension of one position, and joins one that carries on from the last of `more`.
fn extend_merging(dims: &mut heapless::Vec<Dim, 6>, more: &[Dim]) {
    let first = dims.len();
    for &(size, strides) in more.iter().filter(|it| it.0 > 1) {
        match dims[first..].last_mut() {
            Some(last) if last.1 == strides.map(|it| it.wrapping_mul(size)) => {
                *last = (last.0 * size, strides)
            }
            _ => dims.extend([(size, strides)]),
        }
    }
}
