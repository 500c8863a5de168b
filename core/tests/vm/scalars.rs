//! Arithmetic, comparisons and conversions. Expected values follow from each operation's
//! definition: two's complement, IEEE 754, and truncating, saturating casts.

use yuree_core::vm::isa::{Class, Field, Op};
use yuree_core::{Fault, Value};

use crate::{fails, gives, number_types, with_runtime, zero};

/// For both widths of integer. `MIN` and `MAX` are the signed limits, and `BITS` is the width.
const INTEGERS: &str = "
    add.T:      2 3 = 5 | MAX 1 = MIN | -1 -1 = -2
    sub.T:      2 3 = -1 | MIN 1 = MAX
    mul.T:      -6 7 = -42 | MAX 2 = -2 | MIN -1 = MIN
    fma.T:      3 -4 5 = -7 | MAX 2 3 = 1
    div.T.s:    7 2 = 3 | -7 2 = -3 | 7 -2 = -3 | -7 -2 = 3 | MIN -1 = MIN
    div.T.u:    7 2 = 3 | -1 2 = MAX | 7 -1 = 0
    rem.T.s:    7 3 = 1 | -7 3 = -1 | 7 -3 = 1 | MIN -1 = 0
    rem.T.u:    7 3 = 1 | -1 16 = 15 | 7 -1 = 7
    abs.T:      -5 = 5 | 5 = 5 | MIN = MIN
    min.T.s:    -1 1 = -1 | MAX MIN = MIN
    min.T.u:    -1 1 = 1 | MAX MIN = MAX
    max.T.s:    -1 1 = 1 | MAX MIN = MAX
    max.T.u:    -1 1 = -1 | MAX MIN = MIN
    not.T:      0 = -1 | MAX = MIN
    and.T:      12 10 = 8 | -1 MIN = MIN
    or.T:       12 10 = 14 | MAX MIN = -1
    xor.T:      12 10 = 6 | -1 MIN = MAX
    ctlz.T:     0 = BITS | -1 = 0 | MAX = 1
    shl.T:      3 2 = 12 | MIN 1 = 0 | 5 BITS = 5 | 1 -1 = MIN
    shr.T.s:    -9 1 = -5 | 9 1 = 4 | 5 BITS = 5 | MIN -1 = -1
    shr.T.u:    -1 1 = MAX | 5 BITS = 5 | MIN -1 = 1
    cmp.eq.T:   4 4 = 1 | 0 MIN = 0
    cmp.ne.T:   4 4 = 0 | 0 MIN = 1
    cmp.lt.T.s: -1 0 = 1 | 0 -1 = 0 | 4 4 = 0 | MIN MAX = 1
    cmp.lt.T.u: -1 0 = 0 | 0 -1 = 1 | 4 4 = 0 | MIN MAX = 0
    cmp.nz.T:   0 = 0 | 2 = 1 | MIN = 1
    select.T:   0 MIN MAX = MAX | 1 MIN MAX = MIN | -2 MIN MAX = MIN";

/// For both widths of float.
const FLOATS: &str = "
    add.T:        1.5 2.25 = 3.75 | inf -inf = NaN | -0.0 -0.0 = -0.0 | -0.0 0.0 = 0.0
    sub.T:        1.5 2.25 = -0.75 | inf inf = NaN
    mul.T:        1.5 -2.5 = -3.75 | 0.0 inf = NaN | -1.0 0.0 = -0.0
    div.T:        1.0 8.0 = 0.125 | -1.0 0.0 = -inf | 0.0 0.0 = NaN
    rem.T:        5.5 2.0 = 1.5 | -5.5 2.0 = -1.5 | 5.5 -2.0 = 1.5 | 1.0 0.0 = NaN | 3.0 inf = 3.0
    fma.T:        1.5 4.0 -0.25 = 5.75 | inf 0.0 1.0 = NaN
    abs.T:        -1.5 = 1.5 | -0.0 = 0.0 | -inf = inf
    neg.T:        1.5 = -1.5 | 0.0 = -0.0
    ceil.T:       1.25 = 2.0 | -1.75 = -1.0 | -0.5 = -0.0 | 1e30 = 1e30
    floor.T:      1.75 = 1.0 | -1.25 = -2.0 | -0.0 = -0.0 | NaN = NaN
    round.T:      2.5 = 3.0 | -2.5 = -3.0 | 0.49999997 = 0.0 | -0.25 = -0.0 | 8388609.0 = 8388609.0
    round.T.even: 2.5 = 2.0 | 3.5 = 4.0 | -0.5 = -0.0 | 2.75 = 3.0 | 8388609.0 = 8388609.0
    min.T:        1.0 -2.0 = -2.0 | NaN 1.0 = NaN | 1.0 NaN = NaN | 0.0 -0.0 = -0.0 | -0.0 0.0 = -0.0
    max.T:        1.0 -2.0 = 1.0 | NaN 1.0 = NaN | 1.0 NaN = NaN | 0.0 -0.0 = 0.0 | -0.0 0.0 = 0.0
    sqrt.T:       6.25 = 2.5 | -1.0 = NaN | -0.0 = -0.0
    rsqrt.T:      16.0 = 0.25 | 0.0 = inf | -1.0 = NaN
    pow.T:        2.0 10.0 = 1024.0 | -2.0 3.0 = -8.0 | -2.0 0.5 = NaN | NaN 0.0 = 1.0 | 0.0 -1.0 = inf
    fpowi.T:      -3.0 5 = -243.0 | 2.0 -2 = 0.25 | 0.0 0 = 1.0 | 0.0 -1 = inf | -1.0 4294967297 = -1.0
    fpowi.T:      2.0 4294967296 = inf | 2.0 -9223372036854775808 = 0.0
    atan.T:       -0.0 = -0.0
    atan2.T:      -0.0 1.0 = -0.0 | NaN 1.0 = NaN
    cos.T:        0.0 = 1.0 | inf = NaN
    sin.T:        -0.0 = -0.0 | inf = NaN
    exp.T:        0.0 = 1.0 | -inf = 0.0 | 1000.0 = inf
    exp2.T:       -3.0 = 0.125
    expm1.T:      -inf = -1.0 | 1e-30 = 1e-30
    log.T:        1.0 = 0.0 | 0.0 = -inf | -1.0 = NaN
    log10.T:      1000.0 = 3.0
    log1p.T:      -1.0 = -inf | 1e-30 = 1e-30
    log2.T:       0.125 = -3.0
    tanh.T:       -1000.0 = -1.0
    erf.T:        0.0 = 0.0 | -inf = -1.0
    cmp.eq.T.o:   1.0 1.0 = 1 | 1.0 2.0 = 0 | 0.0 -0.0 = 1 | NaN NaN = 0
    cmp.eq.T.u:   1.0 1.0 = 1 | 1.0 2.0 = 0 | NaN 1.0 = 1 | 1.0 NaN = 1
    cmp.ne.T.o:   1.0 1.0 = 0 | 1.0 2.0 = 1 | 2.0 1.0 = 1 | NaN 1.0 = 0 | 1.0 NaN = 0
    cmp.ne.T.u:   1.0 1.0 = 0 | 1.0 2.0 = 1 | 0.0 -0.0 = 0 | NaN NaN = 1
    cmp.lt.T.o:   1.0 2.0 = 1 | 1.0 1.0 = 0 | 2.0 1.0 = 0 | NaN 1.0 = 0 | 1.0 NaN = 0
    cmp.lt.T.u:   1.0 2.0 = 1 | 1.0 1.0 = 0 | 2.0 1.0 = 0 | NaN 1.0 = 1 | 1.0 NaN = 1
    cmp.lte.T.o:  1.0 2.0 = 1 | 1.0 1.0 = 1 | 2.0 1.0 = 0 | NaN 1.0 = 0 | 1.0 NaN = 0
    cmp.lte.T.u:  1.0 2.0 = 1 | 1.0 1.0 = 1 | 2.0 1.0 = 0 | NaN 1.0 = 1 | 1.0 NaN = 1
    cmp.nan.T:    NaN = 1 | inf = 0
    select.T:     0 1.5 2.5 = 2.5 | -2 1.5 2.5 = 1.5
    cast.si32.T:  -7 = -7.0 | -2147483648 = -2147483648.0
    cast.ui32.T:  7 = 7.0 | 0x80000000 = 2147483648.0
    cast.si64.T:  -4294967296 = -4294967296.0
    cast.ui64.T:  0x8000000000000000 = 9223372036854775808.0
    cast.T.si32:  2.75 = 2 | -2.75 = -2 | 0.5 = 0 | 3e9 = 2147483647 | -inf = -2147483648 | NaN = 0
    cast.T.ui32:  2.75 = 2 | -2.75 = 0 | 2147483648.0 = -2147483648 | 5e9 = -1 | NaN = 0
    cast.T.si64:  -2.75 = -2 | 4294967296.0 = 4294967296 | 1e19 = 9223372036854775807 | NaN = 0
    cast.T.ui64:  2.75 = 2 | -2.75 = 0 | 9223372036854775808.0 = -9223372036854775808 | inf = -1";

const ONE_WIDTH: &str = "
    trunc.i32.i8:    0x1234 = 52 | -1 = 255
    trunc.i32.i16:   0x12345 = 9029 | -1 = 65535
    trunc.i64.i32:   0x1fffffffe = -2
    ext.i8.i32.s:    0x180 = -128 | 0x17f = 127
    ext.i8.i32.u:    -128 = 128
    ext.i16.i32.s:   0x18000 = -32768 | 0x17fff = 32767
    ext.i16.i32.u:   -32768 = 32768
    ext.i32.i64.s:   -2 = -2
    ext.i32.i64.u:   -2 = 4294967294
    shl.i64:         1 32 = 4294967296
    mul.i64:         4294967297 3 = 12884901891
    div.i64.u:       8589934592 4294967296 = 2
    add.f32:         16777216.0 1.0 = 16777216.0 | 3e38 3e38 = inf | 1e-45 1e-45 = 3e-45
    cast.si32.f32:   16777217 = 16777216.0 | 16777219 = 16777220.0
    cast.ui64.f32:   -1 = 18446744073709551616.0
    bitcast.i32.f32: 0xbfc00000 = -1.5
    bitcast.f32.i32: -0.0 = -2147483648
    add.f64:         0.1 0.2 = 0.30000000000000004
    cast.ui32.f64:   -1 = 4294967295.0
    bitcast.i64.f64: 0xbff8000000000000 = -1.5
    bitcast.f64.i64: 1.0 = 4607182418800017408
    trunc.f64.f32:   0.1 = 0.1 | 1e300 = inf | 1e-300 = 0.0
    ext.f32.f64:     0.1 = 0.10000000149011612";

/// Each case as its instruction, operands and result.
fn cases() -> Vec<(Op, String, String)> {
    let integers = |ty: &str, bits: u32| {
        let max = i64::MAX >> (64 - bits);
        (INTEGERS.replace("MIN", &(!max).to_string()).replace("MAX", &max.to_string()))
            .replace("BITS", &bits.to_string())
            .replace('T', ty)
    };
    let floats = |ty| FLOATS.replace('T', ty);
    let text =
        integers("i32", 32) + &integers("i64", 64) + &floats("f32") + &floats("f64") + ONE_WIDTH;
    let mut cases = Vec::new();
    for line in text.lines().skip(1) {
        let (mnemonic, examples) = line.trim().split_once(':').unwrap();
        let op = *Op::ALL.iter().find(|op| op.mnemonic() == mnemonic).expect(mnemonic);
        for example in examples.split('|') {
            let (operands, result) = example.split_once('=').unwrap();
            cases.push((op, operands.trim().to_owned(), result.trim().to_owned()));
        }
    }
    cases
}

#[test]
fn exact_results() {
    for (op, operands, result) in
        cases().into_iter().filter(|(op, ..)| op.missing_feature().is_none())
    {
        let is_wide = op.fields().last() == Some(&Field::Out(Class::Wide));
        let (ty, expected) = match (result.parse::<i64>().is_ok(), is_wide) {
            (true, false) => ("i32", result),
            (true, true) => ("i64", result),
            (false, false) => ("f32", format!("{:?}", result.parse::<f32>().unwrap())),
            (false, true) => ("f64", format!("{:?}", result.parse::<f64>().unwrap())),
        };
        gives(
            &format!("export main() -> {ty}; x = {} {operands}; return x", op.mnemonic()),
            &expected,
        );
    }
}

#[test]
fn every_scalar_instruction_has_a_case() {
    let cases = cases();
    for op in Op::ALL.iter().filter(|op| op.is_scalar()) {
        assert!(cases.iter().any(|(tested, ..)| tested == op), "no case for {op:?}");
    }
}

#[test]
fn transcendental_functions_match_the_standard_library() {
    type Meaning = fn(f64) -> f64;
    let functions: [(&str, Meaning); 13] = [
        ("atan.T x", f64::atan),
        ("atan2.T x, -1.5", |x| x.atan2(-1.5)),
        ("cos.T x", f64::cos),
        ("sin.T x", f64::sin),
        ("exp.T x", f64::exp),
        ("exp2.T x", f64::exp2),
        ("expm1.T x", f64::exp_m1),
        ("log.T x", f64::ln),
        ("log10.T x", f64::log10),
        ("log1p.T x", f64::ln_1p),
        ("log2.T x", f64::log2),
        ("pow.T x, 1.75", |x| x.powf(1.75)),
        ("tanh.T x", f64::tanh),
    ];
    for (instruction, meaning) in functions {
        for x in [0.0078125, 0.375, 1.25, 7.0, 33.5] {
            assert_close(instruction, x, meaning(x));
        }
    }
    // From Python's `math.erf`.
    assert_close("erf.T x", 0.5, 0.5204998778130465);
    assert_close("erf.T x", -2.0, -0.9953222650189527);
}

fn assert_close(instruction: &str, x: f64, expected: f64) {
    for (ty, ..) in number_types().filter(|(ty, ..)| ty.starts_with('f')) {
        let source =
            format!("export main(x: T) -> T; y = {instruction}; return y").replace('T', ty);
        with_runtime(&source, |runtime| {
            let input = if ty == "f32" { Value::F32(x as f32) } else { Value::F64(x) };
            let (given, tolerance) = match runtime.call("main", &[input]).unwrap().get(0) {
                Ok(Value::F32(given)) => (given.into(), 3e-7),
                Ok(Value::F64(given)) => (given, 1e-15),
                other => panic!("{other:?}"),
            };
            assert!(
                (given / expected - 1.0).abs() < tolerance,
                "{source} of {x}: {given}, not {expected}"
            );
        });
    }
}

#[test]
fn fpowi_rounds_after_each_multiplication() {
    // Squaring 17 times in NumPy's float32; `pow` would give 493224.4.
    gives("export main() -> f32; x = fpowi.f32 1.0001, 131072; return x", "491862.34");
}

#[test]
fn integer_division_by_zero_is_an_error() {
    for mnemonic in ["div.T.s", "div.T.u", "rem.T.s", "rem.T.u"] {
        for ty in ["i32", "i64"] {
            fails(&format!("x = {mnemonic} 1, 0").replace('T', ty), Fault::DivisionByZero);
        }
    }
}

#[test]
fn constants() {
    for (ty, first, _) in number_types() {
        gives(
            &format!(
                "export main() -> {ty}, {ty}
                   a = const.{ty} {first}
                   b = const.{ty} {first}
                   b = const.{ty}.zero
                   return a, b"
            ),
            &format!("{first}, {}", zero(ty)),
        );
    }
}

#[test]
fn registers_start_as_zero() {
    gives("export main() -> i32, i64, ref; return %i0, %w2, %r0", "0, 0, null");
}
