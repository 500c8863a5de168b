//! A case's numbers, and its answer one product at a time.

use fastrand::Rng;
use yuree_vmla::unstable::{Filter, Scale, Scaling};

use crate::Case;

impl Case {
    fn rng(&self, kind: u64, number: u32) -> Rng {
        Rng::with_seed(self.seed.rotate_left(32) ^ kind << 28 ^ u64::from(number))
    }

    pub(crate) fn input(&self, offset: u32) -> i8 {
        self.rng(0, offset).i8(..)
    }

    pub(crate) fn weight(&self, filter: u32, term: u32) -> i8 {
        self.rng(1, filter << 16 | term).i8(..)
    }

    pub(crate) fn bias(&self, filter: u32) -> i32 {
        self.rng(2, filter).i32(-20_000..20_000)
    }

    /// Most leave results inside their bounds. Round multipliers make ties.
    pub(crate) fn scale(&self, filter: u32) -> Scale {
        let mut rng = self.rng(3, if self.layer.shares_scale { 0 } else { filter });
        let least = if self.layer.scaling == Scaling::Short { 0 } else { -4 };
        let excess =
            if rng.u8(..8) == 0 { rng.i8(least..=Scale::MOST_SHORT_EXCESS) } else { rng.i8(5..10) };
        Scale { multiplier: if rng.u8(..4) == 0 { 1 << 30 } else { rng.i32(1 << 30..) }, excess }
    }

    pub(crate) fn is_answer(&self, output: &[u8]) -> bool {
        let ([rows, columns], size) = (self.layer.axes, self.layer.element_size());
        (0..rows.pixels).all(|row| {
            (0..columns.pixels).all(|column| {
                (0..self.layer.filters).all(|filter| {
                    let offset =
                        row * rows.output_stride + column * columns.output_stride + filter * size;
                    let result = self.result(filter, self.sum([row, column], filter));
                    output[offset as usize..].starts_with(&result.to_le_bytes()[..size as usize])
                })
            })
        })
    }

    fn sum(&self, pixel: [u32; 2], filter: u32) -> i32 {
        let ([rows, columns], run) = (self.layer.axes, self.layer.run);
        let bytes =
            if self.layer.filter == Filter::Depthwise { filter..filter + 1 } else { 0..run };
        let (mut sum, mut term) = (self.bias(filter), 0);
        for tap in 0..self.layer.taps() {
            for byte in bytes.clone() {
                let down = (pixel[0] * rows.stride + tap / columns.taps * rows.dilation)
                    .wrapping_sub(rows.before);
                let across =
                    (pixel[1] * columns.stride + tap % columns.taps * columns.dilation + byte)
                        .wrapping_sub(columns.before);
                let is_inside = down < rows.length && across < columns.length;
                let value = if is_inside { self.input(down + across) } else { self.layer.padding };
                sum += i32::from(value) * i32::from(self.weight(filter, term));
                term += 1;
            }
        }
        sum
    }

    /// TOSA's `apply_scale`, the zero point and the clamp.
    fn result(&self, filter: u32, sum: i32) -> i32 {
        let (scale, layer) = (self.scale(filter), &self.layer);
        let shift = scale.shift();
        let second_rounding = match layer.scaling {
            Scaling::None => return sum,
            Scaling::RoundsTwice | Scaling::Short if shift > 31 && sum >= 0 => 1 << 30,
            Scaling::RoundsTwice | Scaling::Short if shift > 31 => -(1 << 30),
            _ => 0,
        };
        let product = i64::from(sum) * i64::from(scale.multiplier);
        let scaled = ((product + (1 << (shift - 1)) + second_rounding) >> shift) as i32;
        (scaled + layer.zero_point).clamp(layer.bounds[0], layer.bounds[1])
    }
}
