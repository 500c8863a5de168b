//! The elements of a tensor on any device, as text or as indices.

use super::builder::Builder;
use super::{Hal, Kept};
use crate::hal::BufferView;
use crate::memory::{Buffer, Handle, Kind, Span};
use crate::vm::native::Context;
use crate::{ElementType, Error, Fault, Text};

/// IREE's `INVALID_ARGUMENT`.
const STATUS: i32 = 3;

pub struct Elements<'s> {
    context: Context<'s>,
    bytes: Span<'s>,
    element: ElementType,
    count: u32,
}

impl<'s> Elements<'s> {
    pub fn of(hal: &mut Hal, context: Context<'s>, view: BufferView<'s>) -> Result<Self, Fault> {
        let (range, tensor) = (view.elements()?, view.tensor_type());
        let bytes = range.span().or_else(|_| {
            let copy = Kept::Input.slot(context)?;
            if copy.get().is_none() {
                copy.put(Some(hal.copy_to_host(range, Kind::HAL_BUFFER)?));
            }
            Ok::<_, Fault>(Buffer::assume(copy.require()?).span())
        })?;
        let count = tensor.shape.element_count().try_into().map_err(|_| Fault::OutOfBounds)?;
        Ok(Self { context, bytes, element: tensor.element, count })
    }

    pub fn len(&self) -> u32 {
        self.count
    }

    pub fn show(&self, index: u32, text: &mut Builder<'_>) -> Result<(), Fault> {
        let (bytes, at) = (self.bytes, index.into());
        match self.element {
            ElementType::I1 => text.show(&(bytes.get::<u8>(at)? != 0)),
            ElementType::F32 => text.show(&bytes.get::<f32>(at)?),
            ElementType::F64 => text.show(&bytes.get::<f64>(at)?),
            ElementType::UI64 => text.show(&bytes.get::<u64>(at)?),
            _ => {
                text.show(&self.integer(index, "strings takes i1, i8 to i64, f32 or f64 elements")?)
            }
        }
    }

    pub fn index(&self, index: u32) -> Result<u32, Fault> {
        let integer = self.integer(index, "strings.gather takes indices of i8 to i64")?;
        integer.try_into().map_err(|_| Fault::OutOfBounds)
    }

    fn integer(&self, index: u32, refusal: &str) -> Result<i64, Fault> {
        let (bytes, at) = (self.bytes, index.into());
        Ok(match self.element {
            ElementType::I8 | ElementType::SI8 => bytes.get::<i8>(at)?.into(),
            ElementType::I16 | ElementType::SI16 => bytes.get::<i16>(at)?.into(),
            ElementType::I32 | ElementType::SI32 => bytes.get::<i32>(at)?.into(),
            ElementType::I64 | ElementType::SI64 | ElementType::UI64 => bytes.get(at)?,
            ElementType::UI8 => bytes.get::<u8>(at)?.into(),
            ElementType::UI16 => bytes.get::<u16>(at)?.into(),
            ElementType::UI32 => bytes.get::<u32>(at)?.into(),
            _ => {
                let error = Error::Failed { status: STATUS, message: Text::new(refusal) };
                return Err(self.context.store().report(error));
            }
        })
    }
}
