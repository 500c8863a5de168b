//! Buffer views, and the checks that a function makes on its inputs.

use super::Hal;
use crate::hal::{BufferView, HalBuffer};
use crate::memory::{Buffer, Handle, Kind, Owned, Store};
use crate::vm::native::{Context, Repeated};
use crate::{ElementType, Error, Fault, Shape, TensorType, Text};

/// An encoding that matches any other.
const OPAQUE_ENCODING: u32 = 0;

pub fn create<'s>(
    _: &mut Hal,
    context: Context<'s>,
    (buffer, offset, length): (HalBuffer<'s>, u64, u64),
    (element, encoding, dims): (u32, u32, Repeated<'s, u64>),
) -> Result<Owned<'s, BufferView<'s>>, Fault> {
    let tensor = tensor_type(context.store(), element, dims)?;
    if (offset, length) == (0, buffer.bytes().len()) {
        return BufferView::new(buffer, tensor, encoding);
    }
    let part = buffer.range(offset, length)?.share(Kind::HAL_BUFFER)?;
    BufferView::new(*part.assume(), tensor, encoding)
}

pub fn assert<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    (view, name): (BufferView<'s>, Buffer<'s>),
    (element, encoding, dims): (u32, u32, Repeated<'s, u64>),
) -> Result<(), Fault> {
    let (expected, given) = (tensor_type(context.store(), element, dims)?, view.tensor_type());
    if given.shape != expected.shape || !given.element.fits(expected.element) {
        hal.note_refusal(view);
        let input = Text::from_bytes(name.span().bytes());
        return Err(context.store().report(Error::TensorMismatch { input, expected, given }));
    }
    let encoding_fits = [OPAQUE_ENCODING, encoding].contains(&view.encoding());
    if encoding_fits { Ok(()) } else { Err(Fault::InvalidArgument) }
}

pub fn buffer<'s>(
    _: &mut Hal,
    _: Context<'s>,
    view: BufferView<'s>,
) -> Result<Owned<'s, HalBuffer<'s>>, Fault> {
    Ok(view.buffer()?.retain())
}

pub fn element_type(_: &mut Hal, _: Context, view: BufferView) -> Result<u32, Fault> {
    Ok(view.tensor_type().element.code())
}

pub fn encoding_type(_: &mut Hal, _: Context, view: BufferView) -> Result<u32, Fault> {
    Ok(view.encoding())
}

pub fn rank(_: &mut Hal, _: Context, view: BufferView) -> Result<u32, Fault> {
    Ok(view.tensor_type().shape.rank() as u32)
}

/// Functions read dynamic sizes before they check the rank, so a wrong rank shows up here.
pub fn dim(hal: &mut Hal, context: Context, view: BufferView, axis: u32) -> Result<u64, Fault> {
    let (given, axis) = (view.tensor_type(), axis as usize);
    match given.shape.dim(axis) {
        Some(size) => Ok(size as u64),
        None => {
            hal.note_refusal(view);
            Err(context.store().report(Error::RankTooLow { least: axis.saturating_add(1), given }))
        }
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn tensor_type(store: &Store, element: u32, dims: Repeated<u64>) -> Result<TensorType, Fault> {
    let mut shape = Shape::default();
    for dim in dims {
        shape.push(dim?).map_err(|(what, most)| store.report_limit(what, most))?;
    }
    Ok(TensorType { shape, element: ElementType::from_code(element) })
}
