//! Inputs for a function of unknown types, which are learnt from the errors that it gives.

use yuree_core::{ElementType, Error, Export, Shape, TensorType, Value, ValueType};
use yuree_std::{HostTensor, HostValue};

const MOST_BYTES: u64 = 1 << 18;
/// Every number, and the size of every dynamic dimension.
const SMALL: usize = 3;

pub struct Inputs(Vec<HostValue>);

impl Inputs {
    /// Each tensor starts as a single `f32`.
    pub fn guess(export: &Export<'_>) -> Self {
        let scalar = TensorType { shape: Shape::default(), element: ElementType::F32 };
        let values = export.arguments().map(|argument| match argument {
            ValueType::I32 => HostValue::I32(SMALL as i32),
            ValueType::I64 => HostValue::I64(SMALL as i64),
            ValueType::F32 => HostValue::F32(SMALL as f32),
            ValueType::F64 => HostValue::F64(SMALL as f64),
            ValueType::Ref => tensor(scalar),
        });
        Self(values.collect())
    }

    /// Every other tensor is lent as writable.
    pub fn lend(&mut self) -> Vec<Value<'_>> {
        let values = self.0.iter_mut().enumerate().map(|(index, value)| match index % 2 {
            0 => value.view(),
            _ => value.as_argument(ValueType::Ref),
        });
        values.collect()
    }

    /// Changes the input that `error` objects to. `None` if there is no such input.
    pub fn learn(&mut self, error: &Error) -> Option<()> {
        let (name, given, wanted) = match error {
            Error::TensorMismatch { input, given, expected } => {
                let sizes =
                    expected.shape.dims().map(|it| if it == Shape::DYNAMIC { SMALL } else { it });
                let shape = Shape::new(&Vec::from_iter(sizes)).ok()?;
                (&**input, *given, TensorType { shape, ..*expected })
            }
            Error::RankTooLow { least, given } => {
                let shape = Shape::new([SMALL; 4].get(..*least)?).ok()?;
                ("", *given, TensorType { shape, ..*given })
            }
            _ => return None,
        };
        let is_given =
            |it: &HostValue| matches!(it, HostValue::Tensor(it) if it.tensor_type() == given);
        let named = name.strip_prefix("input").and_then(|index| index.parse().ok());
        let index = named.or_else(|| self.0.iter().position(is_given))?;
        *self.0.get_mut(index)? = (wanted.byte_length() <= MOST_BYTES).then(|| tensor(wanted))?;
        Some(())
    }
}

/// Its elements are small positive numbers, whether they are read as integers or as floats.
fn tensor(tensor_type: TensorType) -> HostValue {
    let mut tensor = HostTensor::zeros(tensor_type).unwrap();
    let size = (tensor_type.element.bits() as usize / 8).max(1);
    tensor.bytes_mut().iter_mut().step_by(size).for_each(|byte| *byte = 1);
    HostValue::Tensor(tensor)
}
