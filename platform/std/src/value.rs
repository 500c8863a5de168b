//! An argument or result that owns its data.

use yuree_core::{ElementType, Tensor, Value, ValueType};

use crate::element::interchangeable;
use crate::{Error, HostTensor};

/// The owned counterpart of [`Value`].
#[derive(Clone, Debug)]
pub enum HostValue {
    /// A 32-bit integer.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// A 32-bit float.
    F32(f32),
    /// A 64-bit float.
    F64(f64),
    /// A tensor.
    Tensor(HostTensor),
    /// Memory for a result, which the function takes as a bare buffer: `&4xf32`.
    Storage(HostTensor),
    /// No value: `(null)` or `(ignored)`.
    Null,
}

impl HostValue {
    /// Lends the value as an argument of type `wanted`.
    ///
    /// The function may write a tensor, and a missing number is passed as 0.
    pub fn as_argument(&mut self, wanted: ValueType) -> Value<'_> {
        match (self, wanted) {
            (Self::I32(number), _) => Value::I32(*number),
            (Self::I64(number), _) => Value::I64(*number),
            (Self::F32(number), _) => Value::F32(*number),
            (Self::F64(number), _) => Value::F64(*number),
            (Self::Tensor(tensor), _) => Value::TensorMut(tensor.view_mut()),
            (Self::Storage(tensor), _) => Value::Storage(tensor.view_mut()),
            (Self::Null, ValueType::I32) => Value::I32(0),
            (Self::Null, ValueType::I64) => Value::I64(0),
            (Self::Null, ValueType::F32) => Value::F32(0.0),
            (Self::Null, ValueType::F64) => Value::F64(0.0),
            (Self::Null, ValueType::Ref) => Value::Null,
        }
    }

    /// Lends the value for reading.
    pub fn view(&self) -> Value<'_> {
        match self {
            Self::I32(number) => Value::I32(*number),
            Self::I64(number) => Value::I64(*number),
            Self::F32(number) => Value::F32(*number),
            Self::F64(number) => Value::F64(*number),
            Self::Tensor(tensor) | Self::Storage(tensor) => Value::Tensor(tensor.view()),
            Self::Null => Value::Null,
        }
    }

    /// Turns a tensor of rank 0 into the plain number that `wanted` may ask for.
    pub(crate) fn from_tensor(tensor: HostTensor, wanted: ValueType) -> Result<Self, Error> {
        let Some(element) = wanted.element() else {
            return Ok(Self::Tensor(tensor));
        };
        let view = tensor.view();
        if view.shape().rank() > 0 || !interchangeable(view.element_type(), element) {
            return Err(Error::NotAScalar {
                wanted: element,
                given: view.tensor_type().to_string(),
            });
        }
        Ok(match wanted {
            ValueType::I32 => Self::I32(bytemuck::pod_read_unaligned(view.bytes())),
            ValueType::I64 => Self::I64(bytemuck::pod_read_unaligned(view.bytes())),
            ValueType::F32 => Self::F32(bytemuck::pod_read_unaligned(view.bytes())),
            _ => Self::F64(bytemuck::pod_read_unaligned(view.bytes())),
        })
    }

    /// Views a value as the array that a file would hold.
    ///
    /// A number has rank 0, a buffer is a vector of `i8`, and null is an empty one.
    /// Lists and other references have no such form.
    pub fn array_of<'v>(value: &'v Value<'_>) -> Option<Tensor<'v>> {
        let scalar = |element, bytes| Tensor::from_bytes(&[], element, bytes).ok();
        match value {
            Value::I32(number) => scalar(ElementType::I32, bytemuck::bytes_of(number)),
            Value::I64(number) => scalar(ElementType::I64, bytemuck::bytes_of(number)),
            Value::F32(number) => scalar(ElementType::F32, bytemuck::bytes_of(number)),
            Value::F64(number) => scalar(ElementType::F64, bytemuck::bytes_of(number)),
            Value::Tensor(tensor) => Some(*tensor),
            Value::Bytes(bytes) => Tensor::from_bytes(&[bytes.len()], ElementType::I8, bytes).ok(),
            Value::Null => Tensor::from_bytes(&[0], ElementType::I8, &[]).ok(),
            _ => None,
        }
    }
}
