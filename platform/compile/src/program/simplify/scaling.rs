//! Chooses the quickest kernel and rescale that give each convolution's exact results.

use yuree_vmla::unstable::{self, Convolution, Scale, Scaling};

use crate::program::graph::{Filter, Filters, Graph, Node};

/// With more pixels than this, a tile of them shares its weights well enough.
const MOST_DENSE_PIXELS: u32 = 2;
/// It makes a quarter of any sum that is a multiple of four.
const QUARTER: Scale = Scale { multiplier: 1 << 30, excess: 0 };

pub fn choose(graph: &mut Graph) {
    for node in &mut graph.nodes {
        let Node::Convolution(Filters { layer, filters, .. }) = node else { continue };
        if layer.filter == unstable::Filter::Full
            && layer.pixels() <= MOST_DENSE_PIXELS
            && layer.taps() == 1
            && !layer.pads()
        {
            layer.filter = unstable::Filter::Dense;
        }
        if layer.scaling == Scaling::RoundsTwice
            && !layer.has_words
            && i8::try_from(layer.zero_point).is_ok()
        {
            for filter in filters.iter_mut().filter(|it| !is_short(it)) {
                // A channel that training has switched off often has a huge shift.
                if let Some(result) = constant_result(layer, filter, None) {
                    filter.weights.fill(0);
                    (filter.bias, filter.scale) =
                        (4 * (i32::from(result) - layer.zero_point), QUARTER);
                }
            }
            if filters.iter().all(is_short) {
                layer.scaling = Scaling::Short;
            }
        }
        layer.shares_scale = filters.iter().all(|it| it.scale == filters[0].scale);
    }
}

fn is_short(filter: &Filter) -> bool {
    (0..=Scale::MOST_SHORT_EXCESS).contains(&filter.scale.excess)
        && filter.scale.multiplier >= 0
        && sums(filter, None).iter().all(|it| it.abs() <= Scale::MOST_SHORT_SUM)
}

/// The least and the greatest sum, for any bytes or where all are `input`.
fn sums(filter: &Filter, input: Option<i8>) -> [i64; 2] {
    let inputs = input.map_or([i8::MIN, i8::MAX], |it| [it; 2]);
    filter.weights.iter().fold([filter.bias.into(); 2], |[least, greatest], &weight| {
        let [one, other] = inputs.map(|it| i64::from(it) * i64::from(weight));
        [least + one.min(other), greatest + one.max(other)]
    })
}

/// The byte that a filter gives whatever it reads, or where all that it reads is `input`.
pub fn constant_result(layer: &Convolution, filter: &Filter, input: Option<i8>) -> Option<i8> {
    let Scale { multiplier, excess } = filter.scale;
    let result = |sum: i64| {
        // Results rise with the sum only while nothing wraps.
        let is_steady = multiplier >= 0
            && (excess >= 0
                || (sum * i64::from(multiplier)).abs() >> filter.scale.shift() < 1 << 30);
        let result = filter.scale.apply(
            sum.try_into().ok().filter(|_| is_steady)?,
            layer.scaling != Scaling::RoundsOnce,
            layer.zero_point,
        );
        i8::try_from(result.max(layer.bounds[0]).min(layer.bounds[1])).ok()
    };
    let is_byte = !layer.has_words && layer.zero_point.unsigned_abs() < 1 << 16;
    let [least, greatest] =
        sums(filter, input).map(|sum| i32::try_from(sum).ok().and_then(|_| result(sum)));
    least.filter(|_| is_byte && least == greatest)
}
