//! Chooses a convolution's sizes, and where its tensors lie.

use fastrand::Rng;
use yuree_vmla::unstable::format::ALIGNMENT;
use yuree_vmla::unstable::{Axis, Convolution, Filter, Scaling};

/// For the weights, and for each tensor.
const MOST_PART_BYTES: u32 = 1280;

/// Gives the layer, and the places of its input and its output.
pub fn generate(rng: &mut Rng) -> (Convolution, [u32; 2]) {
    let layer = loop {
        let layer = any_layer(rng);
        let parts = [
            layer.input_bytes(),
            layer.output_bytes(),
            layer.scratch_bytes(),
            layer.weight_bytes() / 2,
        ];
        if layer.is_valid() && parts.iter().all(|&it| it <= MOST_PART_BYTES) {
            break layer;
        }
    };
    // The output is apart from the input, or as far over it as it may be from either end.
    let ([most, least], step) = (layer.overlap_limits(), ALIGNMENT as i32);
    let (input, output) = (layer.input_bytes() as i32, layer.output_bytes() as i32);
    let distance = match rng.u8(..3) {
        0 => input + step - 1,
        1 => most.max(-output),
        _ => least.min(input) + step - 1,
    };
    let distance = distance.div_euclid(step) * step;
    (layer, [(-distance).max(0) as u32, distance.max(0) as u32])
}

fn any_layer(rng: &mut Rng) -> Convolution {
    let filter = [Filter::Full, Filter::Dense, Filter::Depthwise][rng.u8(..3) as usize];
    let mut count = |most: [u32; 3]| {
        let most = most[rng.u8(..3) as usize];
        rng.u32(1..=most)
    };
    let channels = count([4, 20, 80]);
    let filters = if filter == Filter::Depthwise { channels } else { count([4, 20, 80]) };
    let scaling = [Scaling::None, Scaling::RoundsOnce, Scaling::RoundsTwice, Scaling::Short]
        [rng.u8(..8).min(3) as usize];
    let has_words = scaling == Scaling::None || scaling != Scaling::Short && rng.bool();
    let pixel_bytes = filters * if has_words { 4 } else { 1 };

    let has_window = filter != Filter::Dense && rng.u8(..4) != 0;
    let mut columns = any_axis(rng, channels, has_window);
    let mut rows = any_axis(rng, columns.length, has_window);
    rows.length -= columns.length - 1;
    columns.output_stride = pixel_bytes + rng.u32(..12).saturating_sub(8);
    rows.output_stride = columns.pixels * columns.output_stride + rng.u32(..12).saturating_sub(8);
    let mut run = channels;
    if filter == Filter::Full && columns.dilation == channels {
        (run, columns.taps) = (channels * columns.taps, 1);
    }
    let bounds = match rng.u8(..4) {
        0 if has_words => [-30_000, 30_000],
        0 => [rng.i32(-128..0), rng.i32(0..128)],
        _ => [-128, 127],
    };
    Convolution {
        axes: [rows, columns],
        run,
        filters,
        zero_point: if rng.bool() { -128 } else { rng.i32(-128..128) },
        bounds,
        filter,
        scaling,
        has_words,
        shares_scale: rng.u8(..4) == 0,
        padding: rng.i8(..),
        unused: [0; _],
    }
}

/// Each position along it takes `unit` bytes.
fn any_axis(rng: &mut Rng, unit: u32, has_window: bool) -> Axis {
    let (pixels, stride) = (rng.u32(1..=6), rng.u32(1..=2));
    let taps = if has_window { [1, 2, 3, 3, 3, 5][rng.u8(..6) as usize] } else { 1 };
    let dilation = if rng.u8(..4) == 0 { 2 } else { 1 };
    let reach = (pixels - 1) * stride + (taps - 1) * dilation + 1;
    let [before, after] = [0; 2].map(|_| if has_window { rng.u32(..=taps / 2) } else { 0 });
    let length = reach.saturating_sub(before + after).max(1);
    Axis {
        pixels,
        stride: stride * unit,
        taps,
        dilation: dilation * unit,
        before: before * unit,
        length: length * unit,
        output_stride: 0,
    }
}
