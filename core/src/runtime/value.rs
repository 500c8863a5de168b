//! The inputs and results of a function.

use super::Outputs;
use crate::{DeviceTensor, Tensor, TensorMut, TensorType, ValueType};

/// An input or a result. Numbers and tensors convert with `into`.
#[derive(Clone, Copy, Debug)]
pub enum Value<'d> {
    /// An integer of up to 32 bits.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// A 32-bit float.
    F32(f32),
    /// A 64-bit float.
    F64(f64),
    /// A null ref.
    Null,
    /// A tensor. As an input it is never changed: a function that writes to it gets a copy.
    Tensor(Tensor<'d>),
    /// An input tensor that the function may write.
    TensorMut(TensorMut<'d>),
    /// Writable storage for a result: an input declared as a `!hal.buffer` with `iree.abi.output`.
    Storage(TensorMut<'d>),
    /// An input tensor in the device's own memory.
    DeviceTensor(DeviceTensor),
    /// An input that is the last call's result with this index, which must be a tensor. It stays
    /// where it is, so that a cache or a state can go from call to call. Not on bare metal.
    Output(usize),
    /// A `!util.buffer`, or as a result also a `!hal.buffer`.
    Bytes(&'d [u8]),
    /// A list. Only a result can be one.
    List(Outputs<'d>),
    /// Any other object, such as a fence. Only a result can be one.
    Opaque,
}

impl Value<'_> {
    /// The type that a function must have in this value's place.
    pub fn value_type(&self) -> ValueType {
        match self {
            Self::I32(_) => ValueType::I32,
            Self::I64(_) => ValueType::I64,
            Self::F32(_) => ValueType::F32,
            Self::F64(_) => ValueType::F64,
            _ => ValueType::Ref,
        }
    }

    /// The shape and the element type, if it is a tensor.
    pub fn tensor_type(&self) -> Option<&TensorType> {
        match self {
            Self::Tensor(Tensor { tensor_type, .. })
            | Self::TensorMut(TensorMut { tensor_type, .. })
            | Self::DeviceTensor(DeviceTensor { tensor_type, .. }) => Some(tensor_type),
            _ => None,
        }
    }
}

macro_rules! conversions {
    ($($type:ty: $variant:ident)*) => {$(
        impl<'d> From<$type> for Value<'d> {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}
conversions!(i32: I32 i64: I64 f32: F32 f64: F64 Tensor<'d>: Tensor TensorMut<'d>: TensorMut);
conversions!(DeviceTensor: DeviceTensor);
