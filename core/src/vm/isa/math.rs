//! The `f32` functions that models use most, within 3 units in the last place.
//!
//! They use plain `f32` arithmetic, so every target gives the same bits and firmware links no
//! 64-bit floats; only [`pow`] differs. All but the angles have no branches, so that loops over them vectorise.

use core::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI};

/// ln 2 in two parts. The first is short enough that its product with an exponent is exact.
const LN_2_PARTS: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
/// Adding this rounds to a whole number, and leaves that in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;
const FRACTION_BITS: u32 = 23;

/// Inlined into vector loops on hosts, and shared on firmware.
macro_rules! functions {
    ($($function:item)*) => {$(
        #[cfg_attr(not(target_os = "none"), inline(always))]
        $function
    )*};
}

functions! {
    pub fn round_even(x: f32) -> f32 {
        let whole = power_of_two(FRACTION_BITS as i32);
        if x.abs() < whole { (x.abs() + whole - whole).copysign(x) } else { x }
    }

    pub fn floor(x: f32) -> f32 {
        let near = round_even(x);
        if near > x { near - 1.0 } else { near }
    }

    pub fn ceil(x: f32) -> f32 {
        -floor(-x)
    }

    /// Halves go away from zero.
    pub fn round(x: f32) -> f32 {
        floor(x.abs() + 0.5f32.next_down()).copysign(x)
    }

    pub fn exp(x: f32) -> f32 {
        let (power, rest) = split_exponent(x);
        scale(1.0 + expm1_near_zero(rest), power)
    }

    pub fn exp2(x: f32) -> f32 {
        let x = x.clamp(-160.0, 160.0);
        let (power, whole) = nearest(x);
        scale(1.0 + expm1_near_zero((x - whole) * LN_2), power)
    }

    pub fn expm1(x: f32) -> f32 {
        let (power, rest) = split_exponent(x.clamp(-20.0, 100.0));
        let (near, inverse) = (expm1_near_zero(rest), power_of_two(-power.min(100)));
        if power == 0 { expm1_near_zero(x).copysign(x) } else { scale(near + (1.0 - inverse), power) }
    }

    pub fn tanh(x: f32) -> f32 {
        let grown = expm1(2.0 * x.abs().clamp(0.0, 10.0));
        (grown / (grown + 2.0)).copysign(x)
    }

    /// Both polynomials are minimax fits: of erf(x)/x below 1, and of erfc's fourth root from there to 4.
    pub fn erf(x: f32) -> f32 {
        const NEAR: &[f32] =
            &[0.128_379_17, -0.376_126_26, 0.112_836, -0.026_854_444, 5.189_535_7e-3, -8.020_841_6e-4, 7.889_12e-5];
        const FAR: &[f32] = &[
            0.629_769_5, -0.415_486_34, 4.334_355e-3, 0.050_765_194, -3.631_836_3e-3, -5.603_927e-3, 1.397_703_7e-3,
            -7.960_52e-8, -2.229_101_5e-5,
        ];
        let size = x.abs().clamp(0.0, 4.0);
        let (near, root) = (size + size * polynomial(size * size, NEAR), polynomial(size - 1.0, FAR));
        let far = 1.0 - (root * root) * (root * root);
        (if size < 1.0 { near } else { far }).copysign(x)
    }

    pub fn log(x: f32) -> f32 {
        let (power, rest) = split_logarithm(x);
        power * LN_2_PARTS[0] + (rest + power * LN_2_PARTS[1])
    }

    pub fn log2(x: f32) -> f32 {
        let (power, rest) = split_logarithm(x);
        power + rest * LOG2_E
    }

    /// The second term makes up for what rounding the sum lost.
    pub fn log1p(x: f32) -> f32 {
        let sum = 1.0 + x;
        let lost = if sum > 0.0 && sum < ROUNDER { (x - (sum - 1.0)) / sum } else { 0.0 };
        if sum == 1.0 { x } else { log(sum) + lost }
    }

    /// `x` as a multiple of ln 2 and what is left.
    fn split_exponent(x: f32) -> (i32, f32) {
        let x = x.clamp(-110.0, 110.0);
        let (power, whole) = nearest(x * LOG2_E);
        (power, x - whole * LN_2_PARTS[0] - whole * LN_2_PARTS[1])
    }

    /// A minimax fit, for up to half of ln 2 on either side.
    fn expm1_near_zero(x: f32) -> f32 {
        const FIT: &[f32] = &[0.5, 0.166_665_43, 0.041_666_28, 8.366_602e-3, 1.394_647_9e-3];
        x + x * x * polynomial(x, FIT)
    }

    /// The power of two nearest to `x`, and the natural logarithm of what is left.
    fn split_logarithm(x: f32) -> (f32, f32) {
        let (normal, lift) = if x < f32::MIN_POSITIVE { (x * power_of_two(24), 24) } else { (x, 0) };
        let power = normal.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> FRACTION_BITS;
        let near = f32::from_bits(normal.to_bits().wrapping_sub((power << FRACTION_BITS) as u32)) - 1.0;
        // ln(1 + near) is twice the inverse hyperbolic tangent of `ratio`.
        let ratio = near / (2.0 + near);
        let square = ratio * ratio;
        let tail = square * polynomial(square, &[2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
        let edge = if x == 0.0 { f32::NEG_INFINITY } else if x < 0.0 { f32::NAN } else { x };
        let is_ordinary = (x > 0.0) & (x < f32::INFINITY);
        ((power - lift) as f32, if is_ordinary { near - ratio * (near - tail) } else { edge })
    }

    /// The whole number nearest to a small `x`, as both types.
    fn nearest(x: f32) -> (i32, f32) {
        let shifted = x + ROUNDER;
        (shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i16 as i32, shifted - ROUNDER)
    }

    /// Two steps reach powers that no one `f32` holds.
    fn scale(x: f32, power: i32) -> f32 {
        x * power_of_two(power >> 1) * power_of_two(power - (power >> 1))
    }

    fn power_of_two(power: i32) -> f32 {
        f32::from_bits(((power + 127) << FRACTION_BITS) as u32)
    }

    /// The coefficients are for rising powers. Taking them in pairs halves the
    /// chain of operations that wait for one another.
    fn polynomial(x: f32, coefficients: &[f32]) -> f32 {
        let mut index = coefficients.len() - 1;
        let mut sum = coefficients[index];
        while index > 1 {
            index -= 2;
            sum = sum * (x * x) + (coefficients[index + 1] * x + coefficients[index]);
        }
        if index == 1 { sum * x + coefficients[0] } else { sum }
    }
}

/// Within one unit in the last place, so that whole powers of whole numbers are exact. That takes
/// more than 24 bits: hosts work in `f64`, and firmware leaves it to `libm`.
#[inline(always)]
pub fn pow(x: f32, y: f32) -> f32 {
    if cfg!(target_os = "none") {
        // With this case taken, `libm`'s own square root is not linked.
        let is_root = y.to_bits() == 0.5f32.to_bits();
        let base = if x == f32::NEG_INFINITY { -x } else { x };
        return if is_root { sqrt(base).abs() } else { libm::powf(x, y) };
    }
    let size = wide::exp2(f64::from(y) * wide::log2(x.abs().into())) as f32;
    let (is_whole, is_even) = (round_even(y) == y, round_even(0.5 * y) == 0.5 * y);
    let signed = if is_whole & !is_even { size.copysign(x) } else { size };
    let has_no_real_power = (x < 0.0) & (x > f32::NEG_INFINITY) & !is_whole;
    let is_one = (y == 0.0) | (x == 1.0) | (x == -1.0) & y.is_infinite();
    let power = if has_no_real_power { f32::NAN } else { signed };
    if is_one { 1.0 } else { power }
}

/// Good to about 40 bits, for numbers that were or will be `f32`s.
mod wide {
    use core::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

    const FRACTION_BITS: u32 = 52;
    const BIAS: u64 = 1023;
    /// Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;

    #[inline(always)]
    pub fn log2(x: f64) -> f64 {
        let biased =
            x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> FRACTION_BITS;
        let power = f64::from_bits(ROUNDER.to_bits() + biased) - (ROUNDER + BIAS as f64);
        let near =
            f64::from_bits(x.to_bits().wrapping_sub(biased.wrapping_sub(BIAS) << FRACTION_BITS));
        // The logarithm is twice the inverse hyperbolic tangent of `ratio`.
        let ratio = (near - 1.0) / (near + 1.0);
        let series = series::<8>(ratio * ratio, const { inverses(false) });
        let edge = if x == 0.0 { f64::NEG_INFINITY } else { x };
        if (x > 0.0) & (x < f64::INFINITY) { power + 2.0 * LOG2_E * ratio * series } else { edge }
    }

    #[inline(always)]
    pub fn exp2(x: f64) -> f64 {
        let x = x.clamp(-200.0, 200.0);
        let shifted = x + ROUNDER;
        let power = f64::from_bits(shifted.to_bits().wrapping_add(BIAS) << FRACTION_BITS);
        series::<10>((x - (shifted - ROUNDER)) * LN_2, const { inverses(true) }) * power
    }

    /// The inverses of the factorials, or of the odd numbers.
    const fn inverses<const N: usize>(of_factorials: bool) -> [f64; N] {
        let (mut terms, mut index) = ([1.0; N], 1);
        while index < N {
            terms[index] = if of_factorials {
                terms[index - 1] / index as f64
            } else {
                1.0 / (2 * index + 1) as f64
            };
            index += 1;
        }
        terms
    }

    #[inline(always)]
    fn series<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
        let (mut sum, mut index) = (coefficients[N - 1], N - 1);
        while index > 0 {
            index -= 1;
            sum = sum * x + coefficients[index];
        }
        sum
    }
}

/// Rounded correctly. Firmware does without the table that `libm` starts from.
pub fn sqrt(x: f32) -> f32 {
    if cfg!(target_os = "none") { sqrt_by_digits(x) } else { libm::sqrtf(x) }
}

#[inline(never)]
fn sqrt_by_digits(x: f32) -> f32 {
    let bits = x.to_bits();
    if !(1..f32::INFINITY.to_bits()).contains(&bits) {
        return if x < 0.0 { f32::NAN } else { x };
    }
    // A subnormal number is shifted until it has a leading one too.
    let lift = bits.leading_zeros().saturating_sub(8);
    let exponent = (bits << lift >> FRACTION_BITS) + 127 - lift;
    let mut rest = (bits << lift & 0x7F_FFFF | 1 << FRACTION_BITS) << (1 + exponent % 2);
    let (mut twice_root, mut digit) = (0, 1 << (FRACTION_BITS + 1));
    while digit != 0 {
        if rest >= twice_root + digit {
            rest -= twice_root + digit;
            twice_root += 2 * digit;
        }
        (rest, digit) = (rest << 1, digit >> 1);
    }
    // The last digit rounds, since no root lies halfway. The first adds one to the exponent.
    f32::from_bits(((exponent / 2 - 1) << FRACTION_BITS) + (twice_root + 2) / 4)
}

/// The angle of the point (`x`, `y`).
pub fn atan2(y: f32, x: f32) -> f32 {
    /// A minimax fit of the arc tangent, up to 1.
    const FIT: &[f32] = &[
        -0.333_331_67,
        0.199_941_37,
        -0.142_142_06,
        0.106_789_26,
        -0.075_805_47,
        0.043_553_155,
        -0.016_580_941,
        0.002_974_528,
    ];
    let (low, high) = if y.abs() > x.abs() { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let slope = if low != high {
        low / high
    } else if low == 0.0 {
        0.0
    } else {
        1.0
    };
    let mut angle = slope + slope * slope * slope * polynomial(slope * slope, FIT);
    if y.abs() > x.abs() {
        angle = FRAC_PI_2 - angle;
    }
    (if x.is_sign_negative() { PI - angle } else { angle }).copysign(y)
}

pub fn sin(x: f32) -> f32 {
    sine_from(x.abs(), if x.is_sign_negative() { 2 } else { 0 })
}

pub fn cos(x: f32) -> f32 {
    sine_from(x.abs(), 1)
}

/// The sine of `x`, which is not negative, plus `quarters` quarter turns.
fn sine_from(x: f32, quarters: u32) -> f32 {
    const SINE: &[f32] = &[-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0];
    const COSINE: &[f32] = &[-0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0];
    if !x.is_finite() {
        return f32::NAN;
    }
    let (turned, rest) = if x < FRAC_PI_4 { (0, x) } else { split_quarter_turns(x) };
    let (quadrant, square) = (turned + quarters, rest * rest);
    let value = match quadrant % 2 {
        0 => rest + rest * square * polynomial(square, SINE),
        _ => 1.0 + square * polynomial(square, COSINE),
    };
    if quadrant & 2 == 0 { value } else { -value }
}

/// The nearest count of quarter turns, modulo 4, and the angle that is left.
fn split_quarter_turns(x: f32) -> (u32, f32) {
    /// The binary digits of 2/π, after a word of zeros.
    const DIGITS: [u32; 8] = [
        0,
        0xA2F9_836E,
        0x4E44_1529,
        0xFC27_57D1,
        0xF534_DDC0,
        0xDB62_9599,
        0x3C43_9041,
        0xFE51_63AB,
    ];
    let significand = u64::from(x.to_bits() & 0x7F_FFFF | 1 << FRACTION_BITS);
    // Earlier digits would add only whole turns.
    let first = (x.to_bits() >> FRACTION_BITS) as usize - 120;
    let product = |word: usize| {
        let digits = |at: usize| u64::from(DIGITS[(first / 32 + word + at) % DIGITS.len()]);
        significand * ((digits(0) << 32 | digits(1)) << (first % 32) >> 32)
    };
    let turns = (product(0) << 32).wrapping_add(product(1)).wrapping_add(product(2) >> 32);
    let nearest = turns.wrapping_add(1 << 61) >> 62;
    let rest = turns.wrapping_sub(nearest << 62) as i64;
    (nearest as u32, rest as f32 * (FRAC_PI_2 / (1u64 << 62) as f32))
}

#[test]
fn a_root_by_digits_is_rounded_correctly() {
    let edges = [0.0, -0.0, 1e-45, 1.0, 4f32.next_down(), f32::MAX, f32::INFINITY, -1.0];
    for x in (0..=u32::MAX).step_by(4099).map(f32::from_bits).chain(edges) {
        let (ours, exact) = (sqrt_by_digits(x), libm::sqrtf(x));
        assert!(ours.to_bits() == exact.to_bits() || (ours.is_nan() && exact.is_nan()), "{x}");
    }
}
