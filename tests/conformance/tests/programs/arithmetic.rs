//! Operations keep the source program's meaning in their corners, where upstream does not always.

use yuree_core::{Error, Fault, Value};

use crate::oracle::pairwise;
use crate::support::{call, on_each_runtime, vector};

const MODULE: &[u8] = fixture!("arithmetic");

#[test]
fn casts_truncate_and_saturate() {
    // A float, then what it gives as a signed and as an unsigned integer.
    let cases: [(f32, i32, u32); 10] = [
        (2.7, 2, 2),
        (-2.7, -2, 0),
        (0.5, 0, 0),
        (1.5, 1, 1),
        (-0.9, 0, 0),
        (f32::from_bits(0x4F7F_FFFF), i32::MAX, 0xFFFF_FF00),
        (1e20, i32::MAX, u32::MAX),
        (f32::INFINITY, i32::MAX, u32::MAX),
        (f32::NEG_INFINITY, i32::MIN, 0),
        (f32::NAN, 0, 0),
    ];
    on_each_runtime(MODULE, |runtime| {
        for (float, signed, unsigned) in cases {
            let floats = [float; 19];
            assert_eq!(call::<i32>(runtime, "to_signed", &[vector(&floats)]), [signed; 19]);
            assert_eq!(call::<u32>(runtime, "to_unsigned", &[vector(&floats)]), [unsigned; 19]);
            let casts = runtime.call("scalar_casts", &[float.into()]).unwrap();
            assert!(matches!(casts.get(0), Ok(Value::I32(cast)) if cast == signed));
            assert!(matches!(casts.get(1), Ok(Value::I32(cast)) if cast as u32 == unsigned));
        }
    });
}

#[test]
fn a_remainder_has_the_sign_of_the_dividend() {
    let cases: [[f32; 3]; 4] =
        [[5.5, 2.0, 1.5], [-5.5, 2.0, -1.5], [5.5, -2.0, 1.5], [1.0, 3.0, 1.0]];
    on_each_runtime(MODULE, |runtime| {
        for [a, b, expected] in cases {
            let remainders: Vec<f32> =
                call(runtime, "remainder", &[vector(&[a; 19]), vector(&[b; 19])]);
            assert_eq!(remainders, [expected; 19]);
            let outputs = runtime.call("scalar_remainder", &[a.into(), b.into()]).unwrap();
            assert!(matches!(outputs.get(0), Ok(Value::F32(found)) if found == expected));
        }
    });
}

#[test]
fn minimum_and_maximum_treat_nan_as_each_operation_says() {
    const NAN: f32 = f32::NAN;
    let a = [NAN, 1.0, NAN, -2.0, 5.0].repeat(4);
    let b = [1.0, NAN, NAN, 3.0, 4.0].repeat(4);
    let expected = [
        ("minimumf", [NAN, NAN, NAN, -2.0, 4.0]),
        ("maximumf", [NAN, NAN, NAN, 3.0, 5.0]),
        ("minnumf", [1.0, 1.0, NAN, -2.0, 4.0]),
        ("maxnumf", [1.0, 1.0, NAN, 3.0, 5.0]),
    ];
    on_each_runtime(MODULE, |runtime| {
        let outputs = runtime.call("extremes", &[vector(&a), vector(&b)]).unwrap();
        for (index, (operation, expected)) in expected.into_iter().enumerate() {
            // Compared as text, in which one NaN equals another.
            let actual = format!("{:?}", outputs.slice::<f32>(index).unwrap());
            assert_eq!(actual, format!("{:?}", expected.repeat(4)), "{operation}");
        }
    });
}

#[test]
fn division_by_zero_in_a_kernel_is_an_error() {
    let dividends = Vec::from_iter(-20..20);
    on_each_runtime(MODULE, |runtime| {
        for position in [0, 17, 39] {
            let mut divisors = [3; 40];
            divisors[position] = 0;
            let error = runtime.call("divide", &[vector(&dividends), vector(&divisors)]).err();
            assert_eq!(error, Some(Error::Fault(Fault::DivisionByZero)));

            divisors[position] = -2;
            let quotients: Vec<i32> =
                call(runtime, "divide", &[vector(&dividends), vector(&divisors)]);
            assert_eq!(quotients, pairwise(&dividends, &divisors, |a, b| a / b));
        }
    });
}

#[test]
fn division_of_a_scalar_by_zero_is_an_error() {
    on_each_runtime(MODULE, |runtime| {
        let error = runtime.call("scalar_divide", &[1.into(), 0.into()]).err();
        assert_eq!(error, Some(Error::Fault(Fault::DivisionByZero)));
        let outputs = runtime.call("scalar_divide", &[(-7).into(), 2.into()]).unwrap();
        assert!(matches!(outputs.get(0), Ok(Value::I32(-3))));
    });
}

#[test]
fn f64_keeps_its_range_and_precision() {
    let a = [1.0 + 1e-12, 1e200, -0.1, 3.0, 1e-200];
    let b = [2.0, 1e100, 4.0, 1.0 / 1024.0, -0.5];
    on_each_runtime(fixture!("f64"), |runtime| {
        let result: Vec<f64> = call(runtime, "multiply_add", &[vector(&a), vector(&b)]);
        assert_eq!(result, pairwise(&a, &b, |a, b| a * b + a));
        let outputs = runtime.call("scalar_divide", &[Value::F64(1.0), Value::F64(3.0)]).unwrap();
        assert!(matches!(outputs.get(0), Ok(Value::F64(third)) if third == 1.0 / 3.0));
    });
}
