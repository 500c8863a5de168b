//! The error bounds of the `f32` math functions, against the standard library's `f64` ones.

use yuree_core::vm::isa::Op;

type Meaning<T> = (Op, fn(T) -> T);

const MOST_ULPS: f64 = 3.0;
const FUNCTIONS: [Meaning<f64>; 11] = [
    (Op::AtanF32, f64::atan),
    (Op::CosF32, f64::cos),
    (Op::ErfF32, libm::erf),
    (Op::Exp2F32, f64::exp2),
    (Op::ExpF32, f64::exp),
    (Op::Expm1F32, f64::exp_m1),
    (Op::Log1pF32, f64::ln_1p),
    (Op::Log2F32, f64::log2),
    (Op::LogF32, f64::ln),
    (Op::SinF32, f64::sin),
    (Op::TanhF32, f64::tanh),
];

#[test]
fn angles_are_right_in_every_quadrant() {
    let sizes = [0.0, 1e-40, 1e-20, 0.3, 1.0, 1.7, 1e20, f32::INFINITY, f32::NAN];
    let values = sizes.into_iter().flat_map(|size| [size, -size]);
    for (y, x) in values.clone().flat_map(|y| values.clone().map(move |x| (y, x))) {
        let given = Op::Atan2F32.evaluate([y.to_bits().into(), x.to_bits().into(), 0]).unwrap();
        let (given, exact) = (f32::from_bits(given as u32), f64::from(y).atan2(x.into()));
        assert!(is_close(given, exact), "the angle of ({x:e}, {y:e}) is {exact:e}, not {given:e}");
    }
}

fn is_close(given: f32, exact: f64) -> bool {
    let rounded = exact as f32;
    let ulp = f64::from(rounded.abs().next_up()) - f64::from(rounded.abs());
    match exact {
        _ if exact.is_nan() => given.is_nan(),
        0.0 => given.to_bits() == rounded.to_bits(),
        _ => given == rounded || (f64::from(given) - exact).abs() <= MOST_ULPS * ulp,
    }
}

#[test]
fn rounding_is_exact() {
    let functions: [Meaning<f32>; 4] = [
        (Op::CeilF32, f32::ceil),
        (Op::FloorF32, f32::floor),
        (Op::RoundF32, f32::round),
        (Op::RoundF32Even, f32::round_ties_even),
    ];
    let halves = [0.0f32, 0.5, 1.5, 2.5, 4_194_303.5, 8_388_607.5, 8_388_609.0];
    let edges = halves.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]);
    let spread = (0..f32::INFINITY.to_bits()).step_by(20_011).map(f32::from_bits);
    for x in edges.chain(spread).flat_map(|x| [x, -x]) {
        for (op, exact) in functions {
            let given = op.evaluate([x.to_bits().into(), 0, 0]).unwrap() as u32;
            assert_eq!(given, exact(x).to_bits(), "{} of {x:e}", op.mnemonic());
        }
    }
}

/// Set `YUREE_TEST_STRIDE=1` to try every `f32`.
#[test]
fn every_function_is_within_its_bound() {
    let stride = std::env::var("YUREE_TEST_STRIDE").map_or(20_011, |it| it.parse().unwrap());
    let edges = [0.0, 1.0, 2.0, 88.7, 88.8, 103.9, 127.9, 128.0, 149.0, f32::MAX, f32::INFINITY];
    let edges = edges.into_iter().flat_map(|x| [x, -x]);
    for (op, exact) in FUNCTIONS {
        for x in (0..=u32::MAX).step_by(stride).map(f32::from_bits).chain(edges.clone()) {
            let given = f32::from_bits(op.evaluate([x.to_bits().into(), 0, 0]).unwrap() as u32);
            let exact = exact(x.into());
            assert!(
                is_close(given, exact),
                "{} of {x:e} is {exact:e}, not {given:e}",
                op.mnemonic()
            );
        }
    }
}

#[test]
fn powers_are_within_one_unit_and_whole_ones_are_exact() {
    let power = |x: f32, y: f32| {
        let bits = Op::PowF32.evaluate([x.to_bits().into(), y.to_bits().into(), 0]).unwrap();
        f32::from_bits(bits as u32)
    };
    let edges = [0.0, 1e-40, 0.5, 0.999_999_9, 1.0, 1.41, 2.0, 3.0, 255.5, 16_777_215.0, 1e30];
    let spread = (0..=f32::INFINITY.to_bits()).step_by(5_000_011).map(f32::from_bits);
    let sizes = edges.into_iter().chain(spread).chain([f32::INFINITY, f32::NAN]);
    let values = sizes.flat_map(|size| [size, -size]);
    for (x, y) in values.clone().flat_map(|x| values.clone().map(move |y| (x, y))) {
        let (given, exact) = (power(x, y), f64::from(x).powf(y.into()) as f32);
        let is_right =
            given.to_bits().abs_diff(exact.to_bits()) <= 1 || given.is_nan() && exact.is_nan();
        assert!(is_right, "{x:e} to the {y:e} is {exact:e}, not {given:e}");
    }
    for (base, exponent) in (-300i64..300).flat_map(|base| (0..24).map(move |it| (base, it))) {
        if let Some(exact) = base.checked_pow(exponent).filter(|it| it.unsigned_abs() < 1 << 24) {
            assert_eq!(
                power(base as f32, exponent as f32),
                exact as f32,
                "{base} to the {exponent}"
            );
        }
    }
}
