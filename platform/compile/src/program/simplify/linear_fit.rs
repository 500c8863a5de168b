//! Finds a weighted sum of two bytes that has exactly the given results.
//!
//! A quantised addition rescales each input and then their sum. The first two roundings are so fine
//! that a plane nearly always passes between all the results' lower and upper edges.

use yuree_vmla::unstable::Sum;

/// A least-squares fit is closer than this to each slope.
const FIRST_RADIUS: f64 = 1.0 / 2048.0;
/// With a longer shift, the products would leave 64 bits.
const MOST_SHIFT: u32 = 22;

/// The plane is at least `level` at these inputs, or for an upper edge under it.
#[derive(Clone, Copy)]
struct Edge {
    inputs: [i8; 2],
    level: i16,
}

/// `results` has the one for bytes `a` and `b` at `a + 256 * b`.
pub fn find(results: &[u8]) -> Option<Sum> {
    let points = Vec::from_iter(results.iter().zip(0..=u16::MAX).map(|(&result, at)| Edge {
        inputs: at.to_le_bytes().map(|it| it as i8),
        level: (result as i8).into(),
    }));
    let levels = || points.iter().map(|it| it.level);
    let (low, high) = (levels().min()?, levels().max()?);
    let lower = Vec::from_iter(points.iter().copied().filter(|it| it.level > low));
    let upper = Vec::from_iter(
        points.iter().filter(|it| it.level < high).map(|it| Edge { level: it.level + 1, ..*it }),
    );

    let mut slopes = least_squares(lower.iter().filter(|it| it.level < high))?;
    let (mut near, mut radius) = ([lower.clone(), upper.clone()], FIRST_RADIUS);
    while radius > 1e-10 {
        keep_nearest(&mut near, slopes, radius);
        let best_second =
            |first: f64| maximise(slopes[1], radius, |second| room(&near, [first, second]));
        let first = maximise(slopes[0], radius, |first| room(&near, [first, best_second(first)]));
        (slopes, radius) = ([first, best_second(first)], radius / 8.0);
    }

    let steepest = slopes[0].abs().max(slopes[1].abs());
    let unit = |shift: u32| f64::from(1 << (32 - Sum::BYTE_SHIFT + shift));
    let shift = (0..=MOST_SHIFT).rev().find(|&shift| steepest * unit(shift) < i32::MAX.into())?;
    let multipliers = slopes.map(|slope| (slope * unit(shift)).round() as i32);
    let offset = |edge: &Edge| {
        let products = [0, 1].map(|at| i128::from(edge.inputs[at]) * i128::from(multipliers[at]));
        (i128::from(edge.level) << (32 + shift)) - ((products[0] + products[1]) << Sum::BYTE_SHIFT)
    };
    let offset = lower.iter().map(offset).max()?.try_into().ok()?;
    let sum = Sum { offset, multipliers, shift, bounds: [low as i8, high as i8], padding: 0 };
    points
        .iter()
        .all(|it| i16::from(sum.apply(it.inputs[0], it.inputs[1])) == it.level)
        .then_some(sum)
}

impl Edge {
    /// The offset with which a plane of these slopes touches it.
    fn offset(&self, slopes: [f64; 2]) -> f64 {
        f64::from(self.level)
            - slopes[0] * f64::from(self.inputs[0])
            - slopes[1] * f64::from(self.inputs[1])
    }
}

/// The least offset that clears the lower edges, and the greatest that stays under the upper ones.
fn offsets([lower, upper]: &[Vec<Edge>; 2], slopes: [f64; 2]) -> [f64; 2] {
    let offset = |edge: &Edge| edge.offset(slopes);
    [
        lower.iter().map(offset).fold(f64::MIN, f64::max),
        upper.iter().map(offset).fold(f64::MAX, f64::min),
    ]
}

fn room(edges: &[Vec<Edge>; 2], slopes: [f64; 2]) -> f64 {
    let [least, greatest] = offsets(edges, slopes);
    greatest - least
}

/// Drops the edges that no slopes within `radius` could touch.
fn keep_nearest(edges: &mut [Vec<Edge>; 2], slopes: [f64; 2], radius: f64) {
    let tightest = offsets(edges, slopes);
    for (edges, tightest) in edges.iter_mut().zip(tightest) {
        edges.retain(|edge| (edge.offset(slopes) - tightest).abs() <= 512.0 * radius);
    }
}

/// Where a concave function is greatest, to a thirtieth of `radius`.
fn maximise(centre: f64, radius: f64, function: impl Fn(f64) -> f64) -> f64 {
    (1..=5).fold(centre, |centre, halvings| {
        let (step, nudge) = (radius / f64::from(1 << halvings), radius / 256.0);
        if function(centre + nudge) > function(centre - nudge) {
            centre + step
        } else {
            centre - step
        }
    })
}

fn least_squares<'p>(points: impl Iterator<Item = &'p Edge> + Clone) -> Option<[f64; 2]> {
    let values = points.map(|it| [it.inputs[0].into(), it.inputs[1].into(), f64::from(it.level)]);
    let count = values.clone().count() as f64;
    let means = [0, 1, 2].map(|at| values.clone().map(|it| it[at]).sum::<f64>() / count);
    let covariance = |i: usize, j: usize| {
        values.clone().map(|it| (it[i] - means[i]) * (it[j] - means[j])).sum::<f64>()
    };
    let [aa, ab, bb, ay, by] =
        [(0, 0), (0, 1), (1, 1), (0, 2), (1, 2)].map(|(i, j)| covariance(i, j));
    let slopes = [ay * bb - by * ab, by * aa - ay * ab].map(|it| it / (aa * bb - ab * ab));
    slopes.iter().all(|it| it.is_finite()).then_some(slopes)
}

#[cfg(test)]
mod tests {
    use yuree_vmla::unstable::Rescale;

    use super::*;

    fn results(function: impl Fn(i32, i32) -> i32) -> Vec<u8> {
        let result = |at: u16| function((at as i8).into(), ((at >> 8) as i8).into());
        (0..=u16::MAX).map(|at| result(at).clamp(-128, 127) as u8).collect()
    }

    #[test]
    fn three_rescales_become_one() {
        let rescale = |value, multiplier, shift| {
            Rescale { is_unsigned: false, rounds_twice: true }.apply(value, multiplier, shift)
        };
        let added = results(|a, b| {
            let sum =
                rescale((a + 128) << 20, 1_623_821_475, 33) + rescale((b - 4) << 20, 1 << 30, 31);
            rescale(sum, 1_098_017_566, 48) - 128
        });
        assert!(find(&added).is_some());
    }

    #[test]
    fn a_product_is_no_sum() {
        assert!(find(&results(|a, b| a * b / 128)).is_none());
    }
}
