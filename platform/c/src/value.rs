//! Inputs and results as C lays them out.

use core::ffi::c_void;
use core::ops::Range;
use core::ptr;

use yuree_core::{ElementType, Tensor, TensorMut, limits};

use crate::handle::overlaps;
use crate::status::Failure;

/// The most dimensions of a tensor.
pub const YUREE_MOST_DIMENSIONS: usize = 10;

/// The type of a tensor's elements. These are IREE's numbers, and its others can be given too.
/// Integers of one width are interchangeable, and results mostly have the type with no sign.
pub type Element = u32;

/// A truth value in one byte.
pub const YUREE_BOOL: Element = 0x13000008;
/// `i8`
pub const YUREE_I8: Element = 0x10000008;
/// `i16`
pub const YUREE_I16: Element = 0x10000010;
/// `i32`
pub const YUREE_I32: Element = 0x10000020;
/// `i64`
pub const YUREE_I64: Element = 0x10000040;
/// `ui8`
pub const YUREE_U8: Element = 0x12000008;
/// `ui16`
pub const YUREE_U16: Element = 0x12000010;
/// `ui32`
pub const YUREE_U32: Element = 0x12000020;
/// `ui64`
pub const YUREE_U64: Element = 0x12000040;
/// `f16`
pub const YUREE_F16: Element = 0x21000010;
/// `f32`
pub const YUREE_F32: Element = 0x21000020;
/// `f64`
pub const YUREE_F64: Element = 0x21000040;
/// `bf16`
pub const YUREE_BF16: Element = 0x22000010;

// The header needs literals, so they are checked against the core's values here.
macro_rules! same_as_core {
    ($($ours:ident $core:ident),*) => {$(const _: () = assert!($ours == ElementType::$core.code());)*};
}
same_as_core!(YUREE_BOOL I1, YUREE_I8 I8, YUREE_I16 I16, YUREE_I32 I32, YUREE_I64 I64);
same_as_core!(YUREE_U8 UI8, YUREE_U16 UI16, YUREE_U32 UI32, YUREE_U64 UI64);
same_as_core!(YUREE_F16 F16, YUREE_F32 F32, YUREE_F64 F64, YUREE_BF16 BF16);
const _: () = assert!(YUREE_MOST_DIMENSIONS == limits::RANK);

/// What a `yuree_value` is, and which of its fields count.
pub type Kind = u32;

/// A read-only tensor: `element`, `rank`, `shape`, `data` and `byte_length`.
pub const YUREE_TENSOR: Kind = 0;
/// An input tensor that the function updates in place.
pub const YUREE_WRITABLE_TENSOR: Kind = 1;
/// An input that receives a result (`iree.abi.output`): `data` and `byte_length`.
pub const YUREE_STORAGE: Kind = 2;
/// A read-only buffer with no shape: `data` and `byte_length`.
pub const YUREE_BYTES: Kind = 3;
/// A plain number: `element`, and `integer` for `YUREE_I32` and `YUREE_I64` or `real` for
/// `YUREE_F32` and `YUREE_F64`.
pub const YUREE_NUMBER: Kind = 4;
/// A null ref.
pub const YUREE_NULL: Kind = 5;
/// A result that C cannot read, such as a list.
pub const YUREE_OTHER: Kind = 6;
/// An input that is the last call's result at the index `integer`, left where it lies. Not on bare
/// metal.
pub const YUREE_OUTPUT: Kind = 7;

/// An input or a result. One whose other fields are zero is a tensor.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Value {
    /// What it is.
    pub kind: Kind,
    /// The type of the number, or of each element.
    pub element: Element,
    /// An integer's value.
    pub integer: i64,
    /// A float's value.
    pub real: f64,
    /// The elements in row-major order. An input may have any alignment; a result is aligned.
    pub data: *const c_void,
    /// The size of `data`, which must fit the shape exactly.
    pub byte_length: usize,
    /// How many of `shape` count.
    pub rank: usize,
    /// The size of each dimension, outermost first.
    pub shape: [usize; YUREE_MOST_DIMENSIONS],
}

impl Value {
    pub(crate) const ZERO: Self = Self {
        kind: YUREE_TENSOR,
        element: 0,
        integer: 0,
        real: 0.0,
        data: ptr::null(),
        byte_length: 0,
        rank: 0,
        shape: [0; _],
    };

    pub(crate) fn lies_in(&self, arena: &Range<usize>) -> bool {
        self.kind <= YUREE_BYTES && overlaps(arena, self.data, self.byte_length)
    }

    fn bytes(&self) -> Result<*mut [u8], Failure> {
        let start = match self.byte_length {
            0 => ptr::dangling_mut(),
            _ if self.data.is_null() => return Err(Failure::argument("an input's data is null")),
            _ => self.data.cast::<u8>().cast_mut(),
        };
        Ok(ptr::slice_from_raw_parts_mut(start, self.byte_length))
    }

    fn tensor_type(&self) -> Result<(&[usize], ElementType), Failure> {
        let too_deep = Failure::argument("an input's rank is above YUREE_MOST_DIMENSIONS");
        match self.element {
            0 => Err(Failure::argument("an input tensor's `element` is not set")),
            code => {
                Ok((self.shape.get(..self.rank).ok_or(too_deep)?, ElementType::from_code(code)))
            }
        }
    }

    /// # Safety
    /// The data must stay valid for `'d`, and nothing else may write it.
    pub(crate) unsafe fn as_tensor<'d>(&self) -> Result<Tensor<'d>, Failure> {
        let (shape, element) = self.tensor_type()?;
        // SAFETY: as the caller promises.
        Ok(Tensor::from_bytes(shape, element, unsafe { &*self.bytes()? })?)
    }

    /// # Safety
    /// As for [`Value::as_tensor`].
    pub(crate) unsafe fn as_input<'d>(&self) -> Result<yuree_core::Value<'d>, Failure> {
        use yuree_core::Value as Input;

        // SAFETY: as the caller promises, and the kind says that the data may be written.
        let writable = || self.bytes().map(|bytes| unsafe { &mut *bytes });
        Ok(match (self.kind, self.element) {
            // SAFETY: as the caller promises.
            (YUREE_TENSOR, _) => unsafe { self.as_tensor() }?.into(),
            (YUREE_WRITABLE_TENSOR, _) => {
                let (shape, element) = self.tensor_type()?;
                TensorMut::from_bytes(shape, element, writable()?)?.into()
            }
            (YUREE_STORAGE, _) => Input::Storage(TensorMut::new(&[self.byte_length], writable()?)?),
            // SAFETY: as the caller promises.
            (YUREE_BYTES, _) => Input::Bytes(unsafe { &*self.bytes()? }),
            (YUREE_NUMBER, YUREE_I32) => Input::I32(self.as_word()?),
            (YUREE_NUMBER, YUREE_I64) => Input::I64(self.integer),
            (YUREE_NUMBER, YUREE_F32) => Input::F32(self.real as f32),
            (YUREE_NUMBER, YUREE_F64) => Input::F64(self.real),
            (YUREE_NUMBER, _) => {
                return Err(Failure::argument("a number must be an i32, an i64, an f32 or an f64"));
            }
            (YUREE_NULL, _) => Input::Null,
            (YUREE_OUTPUT, _) => Input::Output(self.integer.try_into().unwrap_or(usize::MAX)),
            _ => {
                return Err(Failure::argument("an input's `kind` is not one that inputs can have"));
            }
        })
    }

    /// The integer's 32 bits, whether it is meant as signed or as unsigned.
    fn as_word(&self) -> Result<i32, Failure> {
        let fits = (i32::MIN.into()..=u32::MAX.into()).contains(&self.integer);
        let too_large = Failure::argument("an i32 input does not fit in 32 bits");
        fits.then_some(self.integer as i32).ok_or(too_large)
    }

    pub(crate) fn of_output(output: yuree_core::Value<'_>) -> Self {
        use yuree_core::Value as Output;

        let number = Self { kind: YUREE_NUMBER, ..Self::ZERO };
        match output {
            Output::I32(value) => Self { element: YUREE_I32, integer: value.into(), ..number },
            Output::I64(integer) => Self { element: YUREE_I64, integer, ..number },
            Output::F32(value) => Self { element: YUREE_F32, real: value.into(), ..number },
            Output::F64(real) => Self { element: YUREE_F64, real, ..number },
            Output::Tensor(tensor) => Self::of_tensor(&tensor),
            Output::Bytes(bytes) => number.over(YUREE_BYTES, bytes),
            Output::Null => Self { kind: YUREE_NULL, ..number },
            _ => Self { kind: YUREE_OTHER, ..number },
        }
    }

    pub(crate) fn of_tensor(tensor: &Tensor<'_>) -> Self {
        let mut value = Self::ZERO.over(YUREE_TENSOR, tensor.bytes());
        (value.element, value.rank) = (tensor.element_type().code(), tensor.shape().rank());
        for (place, size) in value.shape.iter_mut().zip(tensor.shape().dims()) {
            *place = size;
        }
        value
    }

    fn over(self, kind: Kind, bytes: &[u8]) -> Self {
        Self { kind, data: bytes.as_ptr().cast(), byte_length: bytes.len(), ..self }
    }
}

// js/values.js reads and writes this layout.
#[cfg(target_arch = "wasm32")]
const _: () = assert!(size_of::<Value>() == 80 && core::mem::offset_of!(Value, shape) == 36);
