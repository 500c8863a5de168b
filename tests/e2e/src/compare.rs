//! Comparison of what a case gave with what it should have, down to the worst element.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::pod_read_unaligned as read;
use half::{bf16, f16};
use yuree_core::{ElementClass, ElementType, Tensor};
use yuree_std::{HostValue, interchangeable, text};

use crate::plan::{Call, Case};
use crate::protocol::{Outcome, Value};

/// Checks a backend's outcomes against the saved answers.
pub fn with_answers(case: &Case, outcomes: &[Outcome]) -> Result<()> {
    ensure!(outcomes.len() == case.calls.len(), "the backend left calls out");
    for (index, (call, outcome)) in case.calls.iter().zip(outcomes).enumerate() {
        let verdict = match outcome {
            Err(_) if call.fails => Ok(()),
            Err(error) => Err(anyhow::Error::msg(error.clone())),
            Ok(_) if call.fails => Err(anyhow::Error::msg("it should have failed, and did not")),
            Ok(results) => values(call, &call.results, results),
        };
        verdict.with_context(|| {
            format!("call {} of {}, `{}`", index + 1, outcomes.len(), call.function)
        })?;
    }
    Ok(())
}

/// Whether two backends gave the same, within the case's tolerances.
pub fn agree(case: &Case, one: &[Outcome], other: &[Outcome]) -> bool {
    case.calls.iter().zip(one.iter().zip(other)).all(|(call, outcomes)| match outcomes {
        (Ok(one), Ok(other)) => values(call, one, other).is_ok(),
        (one, other) => one.is_err() && other.is_err(),
    })
}

fn values(call: &Call, expected: &[Value], actual: &[Value]) -> Result<()> {
    let (wanted, given) = (expected.len(), actual.len());
    ensure!(wanted == given, "it gave {given} results, not {wanted}");
    for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
        value(call, expected, actual).with_context(|| format!("result {index}"))?;
    }
    Ok(())
}

fn value(call: &Call, expected: &Value, actual: &Value) -> Result<()> {
    if let (Value::Bytes(expected), Value::Bytes(actual)) = (expected, actual) {
        let (wanted, given) = (expected.escape_ascii(), actual.escape_ascii());
        ensure!(expected == actual, "it is \"{given}\", not \"{wanted}\"");
        return Ok(());
    }
    let (expected, actual) = (expected.view()?, actual.view()?);
    let arrays = HostValue::array_of(&expected).zip(HostValue::array_of(&actual));
    let (expected, actual) = arrays.expect("every kind of answer is an array");
    ensure!(
        expected.shape() == actual.shape()
            && interchangeable(expected.element_type(), actual.element_type()),
        "it is {}, not {}",
        actual.tensor_type(),
        expected.tensor_type()
    );
    elements(call, &expected, &actual)
}

fn elements(call: &Call, expected: &Tensor<'_>, actual: &Tensor<'_>) -> Result<()> {
    let element = expected.element_type();
    let size = element.bits().div_ceil(8) as usize;
    let pairs = expected.bytes().chunks_exact(size).zip(actual.bytes().chunks_exact(size));
    let total = pairs.len();
    let wrong = pairs.enumerate().filter_map(|(index, (wanted, given))| {
        Some((error(call, element, wanted, given)?, index, wanted, given))
    });
    let wrong = Vec::from_iter(wrong);
    let Some(&(_, mut rest, wanted, given)) = wrong.iter().min_by(|a, b| b.0.total_cmp(&a.0))
    else {
        return Ok(());
    };
    let mut position = Vec::from_iter(expected.shape().dims());
    for dim in position.iter_mut().rev() {
        (rest, *dim) = (rest / *dim, rest % *dim);
    }
    let (count, given, wanted) = (wrong.len(), show(element, given)?, show(element, wanted)?);
    bail!(
        "{count} of {total} elements differ; the worst, at {position:?}, is {given}, not {wanted}"
    )
}

fn show(element: ElementType, bytes: &[u8]) -> Result<String> {
    let text = text::display(&Tensor::from_bytes(&[], element, bytes)?, 1).to_string();
    Ok(text.rsplit('=').next().unwrap_or_default().into())
}

/// How far apart two elements are, unless they match.
fn error(call: &Call, element: ElementType, expected: &[u8], actual: &[u8]) -> Option<f64> {
    if expected == actual {
        return None;
    }
    if element.class() == ElementClass::Complex {
        let part = if element == ElementType::CF64 { ElementType::F32 } else { ElementType::F64 };
        let parts = expected.chunks(expected.len() / 2).zip(actual.chunks(actual.len() / 2));
        return parts.filter_map(|(one, other)| error(call, part, one, other)).reduce(f64::max);
    }
    // An 8-bit float has several NaNs too.
    let is_nan = |bytes| show(element, bytes).is_ok_and(|text| text.ends_with("NAN"));
    if element.bits() == 8 && is_nan(expected) && is_nan(actual) {
        return None;
    }
    let Some((expected, actual)) = float(element, expected).zip(float(element, actual)) else {
        let distance = integer(element, expected).abs_diff(integer(element, actual)) as f64;
        return (distance > call.absolute).then_some(distance);
    };
    let distance = (expected - actual).abs();
    let is_close =
        distance.is_finite() && distance <= call.absolute + call.relative * expected.abs();
    let matches = is_close || (expected.is_nan() && actual.is_nan());
    (!matches).then_some(if distance.is_nan() { f64::INFINITY } else { distance })
}

fn float(element: ElementType, bytes: &[u8]) -> Option<f64> {
    Some(match element {
        ElementType::F16 => f16::from_bits(read(bytes)).into(),
        ElementType::BF16 => bf16::from_bits(read(bytes)).into(),
        ElementType::F32 => read::<f32>(bytes).into(),
        ElementType::F64 => read(bytes),
        _ => return None,
    })
}

fn integer(element: ElementType, bytes: &[u8]) -> i128 {
    let is_negative = element.class() != ElementClass::Unsigned && bytes.last() >= Some(&0x80);
    bytes.iter().rev().fold(-i128::from(is_negative), |high, &byte| high << 8 | i128::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(expected: &str, actual: &str) -> Result<(), String> {
        let parse = |text: &str| {
            Value::copy_of(text.parse::<yuree_std::HostTensor>().unwrap().view().into()).unwrap()
        };
        let (function, inputs, results) = Default::default();
        let call = Call { function, inputs, results, absolute: 0.01, relative: 0.0, fails: false };
        value(&call, &parse(expected), &parse(actual)).map_err(|error| error.to_string())
    }

    #[test]
    fn the_worst_element_is_named() {
        assert_eq!(
            verdict("2x2xf32=1 2 3 4", "2x2xf32=1.5 2.001 5 4").unwrap_err(),
            "2 of 4 elements differ; the worst, at [1, 0], is 5, not 3"
        );
        assert_eq!(
            verdict("2xi8=0 0", "2xsi8=-1 2").unwrap_err(),
            "2 of 2 elements differ; the worst, at [1], is 2, not 0"
        );
    }

    #[test]
    fn integers_may_differ_by_whole_steps_alone() {
        let (function, inputs, results) = Default::default();
        let call = Call { function, inputs, results, absolute: 1.0, relative: 0.5, fails: false };
        assert_eq!(error(&call, ElementType::I8, &[100], &[101]), None);
        assert_eq!(error(&call, ElementType::I8, &[100], &[102]), Some(2.0));
    }

    #[test]
    fn only_the_same_special_values_match() {
        assert!(verdict("3xf16=nan inf 0", "3xf16=-nan inf -0").is_ok());
        for (expected, actual) in [("nan", "1"), ("1", "nan"), ("inf", "-inf"), ("inf", "1")] {
            assert!(verdict(&format!("f32={expected}"), &format!("f32={actual}")).is_err());
        }
    }

    #[test]
    fn shapes_and_types_must_match() {
        assert!(verdict("2xf32=0 0", "1x2xf32=0 0").is_err());
        assert!(verdict("2xf32=0 0", "2xi32=0 0").is_err());
    }
}
