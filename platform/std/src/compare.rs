//! Comparison of results with expected values.

use yuree_core::{ElementType, Tensor, Value};

use crate::HostValue;
use crate::element::{Encoding, Float, interchangeable, unit_size};

use crate::text::display_element;

/// How far a result may be from the expected value. The default is that of `iree-run-module`.
///
/// Floats match when `|actual - expected| <= absolute + relative * |expected|`, and NaN matches
/// NaN. Other elements must be equal. Types must be [`interchangeable`].
///
/// ```
/// use yuree_core::Value;
/// use yuree_std::Tolerance;
///
/// let (expected, actual) = (Value::F32(1.0), Value::F32(1.00005));
/// assert!(Tolerance::DEFAULT.compare(&expected, &actual).is_ok());
/// assert!(Tolerance { exact: true, ..Tolerance::DEFAULT }.compare(&expected, &actual).is_err());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// Compare bytes, and ignore the other fields.
    pub exact: bool,
    /// The absolute threshold for `f16`.
    pub f16: f64,
    /// The absolute threshold for `bf16`.
    pub bf16: f64,
    /// The absolute threshold for `f32`.
    pub f32: f64,
    /// The absolute threshold for `f64`.
    pub f64: f64,
    /// The relative threshold for all four.
    pub relative: f64,
}

/// How a result differs from the expected value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum Mismatch {
    #[error("the type is {actual}, but {expected} was expected")]
    Type { expected: String, actual: String },
    #[error(
        "element at index {index} ({actual}) does not match the expected ({expected}); {differing} of {total} differ"
    )]
    Elements { index: usize, expected: String, actual: String, differing: usize, total: usize },
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Tolerance {
    /// The thresholds of `iree-run-module`.
    pub const DEFAULT: Self =
        Self { exact: false, f16: 1e-3, bf16: 1e-2, f32: 1e-4, f64: 1e-4, relative: 1e-5 };

    /// Compares two values. An expected [`Value::Null`] matches anything.
    pub fn compare(&self, expected: &Value<'_>, actual: &Value<'_>) -> Result<(), Mismatch> {
        if matches!(expected, Value::Null) {
            return Ok(());
        }
        match (HostValue::array_of(expected), HostValue::array_of(actual)) {
            (Some(expected), Some(actual)) => self.compare_tensors(&expected, &actual),
            (expected, actual) => {
                let name = |array: Option<Tensor<'_>>| {
                    array.map_or("a list or other reference".into(), |array| {
                        array.tensor_type().to_string()
                    })
                };
                Err(Mismatch::Type { expected: name(expected), actual: name(actual) })
            }
        }
    }

    /// Compares the shapes, types and elements of two tensors.
    pub fn compare_tensors(
        &self,
        expected: &Tensor<'_>,
        actual: &Tensor<'_>,
    ) -> Result<(), Mismatch> {
        let element = actual.element_type();
        if expected.shape() != actual.shape() || !interchangeable(expected.element_type(), element)
        {
            return Err(Mismatch::Type {
                expected: expected.tensor_type().to_string(),
                actual: actual.tensor_type().to_string(),
            });
        }
        let size = unit_size(element);
        let threshold = self.threshold(element);
        let pairs = expected.bytes().chunks_exact(size).zip(actual.bytes().chunks_exact(size));
        let total = pairs.len();
        let mut differing = pairs.enumerate().filter(|(_, (expected, actual))| match threshold {
            Some((format, absolute)) => {
                !self.is_close(format.decode(expected), format.decode(actual), absolute)
            }
            None => expected != actual,
        });
        let Some((index, (expected, actual))) = differing.next() else {
            return Ok(());
        };
        Err(Mismatch::Elements {
            index,
            expected: display_element(element, expected),
            actual: display_element(element, actual),
            differing: 1 + differing.count(),
            total,
        })
    }

    fn threshold(&self, element: ElementType) -> Option<(Float, f64)> {
        match Encoding::of(element) {
            _ if self.exact => None,
            Encoding::Float(format @ Float::F16) => Some((format, self.f16)),
            Encoding::Float(format @ Float::Bf16) => Some((format, self.bf16)),
            Encoding::Float(format @ Float::F32) => Some((format, self.f32)),
            Encoding::Float(format @ Float::F64) => Some((format, self.f64)),
            _ => None,
        }
    }

    fn is_close(&self, expected: f64, actual: f64, absolute: f64) -> bool {
        if expected.is_finite() && actual.is_finite() {
            (actual - expected).abs() <= absolute + self.relative * expected.abs()
        } else {
            expected == actual || (expected.is_nan() && actual.is_nan())
        }
    }
}
