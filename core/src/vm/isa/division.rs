//! Division in little flash. On 32-bit processors, the libraries' routines take 2 KiB.

/// The quotient and the remainder. `divisor` is not zero.
#[inline(always)]
pub(super) fn unsigned(dividend: u64, divisor: u64) -> (u64, u64) {
    if cfg!(all(target_os = "none", target_pointer_width = "32")) {
        by_words(dividend, divisor)
    } else {
        (dividend / divisor, dividend % divisor)
    }
}

/// As [`unsigned`], rounding towards zero. The least integer divided by -1 wraps.
#[inline(always)]
pub(super) fn signed(dividend: i64, divisor: i64) -> (i64, i64) {
    if cfg!(all(target_os = "none", target_pointer_width = "32")) {
        signed_by_words(dividend, divisor)
    } else {
        (dividend.wrapping_div(divisor), dividend.wrapping_rem(divisor))
    }
}

/// C's `fmodf`.
pub(super) fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    if cfg!(target_os = "none") {
        by_halving(dividend, divisor)
    } else {
        libm::fmodf(dividend, divisor)
    }
}

/// Each subtraction is of numbers within a factor of two, and so exact.
fn by_halving(dividend: f32, divisor: f32) -> f32 {
    let (mut rest, unit) = (dividend.abs(), divisor.abs());
    if !(rest < f32::INFINITY && unit > 0.0) {
        return f32::NAN;
    }
    let mut multiple = unit;
    while multiple * 2.0 <= rest {
        multiple *= 2.0;
    }
    while rest >= unit {
        if rest >= multiple {
            rest -= multiple;
        }
        multiple *= 0.5;
    }
    rest.copysign(dividend)
}

#[inline(never)]
fn signed_by_words(dividend: i64, divisor: i64) -> (i64, i64) {
    let (quotient, remainder) = by_words(dividend.unsigned_abs(), divisor.unsigned_abs());
    let with_sign = |value: u64, sign: i64| (value as i64 ^ sign >> 63).wrapping_sub(sign >> 63);
    (with_sign(quotient, dividend ^ divisor), with_sign(remainder, dividend))
}

/// Kernels divide indices, which fit in a word. Anything larger goes bit by bit.
#[inline(never)]
fn by_words(dividend: u64, divisor: u64) -> (u64, u64) {
    if let (Ok(dividend), Ok(divisor @ 1..)) = (u32::try_from(dividend), u32::try_from(divisor)) {
        return ((dividend / divisor).into(), (dividend % divisor).into());
    }
    let (mut bits, mut remainder) = (dividend, 0);
    for _ in 0..u64::BITS {
        (remainder, bits) = (remainder << 1 | bits >> 63, bits << 1);
        if remainder >= divisor {
            (remainder, bits) = (remainder - divisor, bits | 1);
        }
    }
    (bits, remainder)
}

#[test]
fn division_by_words_agrees_with_the_processors() {
    let edges = [1, 2, 3, 7, 1 << 31, (1 << 32) - 1, 1 << 32, 0x1234_5678_9ABC, i64::MAX, i64::MIN];
    let numbers = edges.iter().flat_map(|&it| [it, it.wrapping_neg()]);
    for (a, b) in numbers.clone().chain([0]).flat_map(|a| numbers.clone().map(move |b| (a, b))) {
        assert_eq!(signed_by_words(a, b), (a.wrapping_div(b), a.wrapping_rem(b)));
        let (a, b) = (a as u64, b as u64);
        assert_eq!(by_words(a, b), (a / b, a % b));
    }
}

#[test]
fn a_remainder_by_halving_is_exact() {
    let edges = [0.0, 1e-45, 4e-45, f32::MIN_POSITIVE, 0.1, 1.0, 3.0, f32::MAX, f32::INFINITY];
    let spread = (0..200_u32).map(|step| f32::from_bits(step.wrapping_mul(0x9E37_79B9)));
    let numbers = edges.iter().flat_map(|&it| [it, -it]).chain([f32::NAN]).chain(spread);
    for (a, b) in numbers.clone().flat_map(|a| numbers.clone().map(move |b| (a, b))) {
        let (ours, exact) = (by_halving(a, b), a % b);
        assert!(ours.to_bits() == exact.to_bits() || (ours.is_nan() && exact.is_nan()), "{a} {b}");
    }
}
