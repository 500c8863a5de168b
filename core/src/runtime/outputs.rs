//! The results of a call, read in place.

#![allow(unsafe_code)]

use core::fmt;

use super::{Runtime, Value};
use crate::hal::{BufferRange, BufferView, HalBuffer};
use crate::memory::{Buffer, Handle, Kind, Object, Root, Span, Store};
use crate::modules::Hal;
use crate::vm::{Fiber, Item, List};
use crate::{Element, Error, Export, Fault, Tensor, Text};

/// The results of a call, or the elements of a list among them.
///
/// They live in the arena, and borrow the runtime until their last use.
#[derive(Clone, Copy)]
pub struct Outputs<'r>(Option<List<'r>>);

impl<'r> Outputs<'r> {
    pub(super) const NONE: Self = Self(None);

    /// Taking the runtime exclusively for `'r` is what keeps the arena unchanged.
    pub(super) fn of(runtime: &'r mut Runtime<'_>) -> Self {
        Self(Fiber(runtime.store.root(Root::Call)).results())
    }

    /// How many results there are.
    pub fn len(&self) -> usize {
        self.0.map_or(0, |list| list.len() as usize)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements of the tensor at `index`.
    pub fn slice<T: Element>(&self, index: usize) -> Result<&'r [T], Error> {
        self.tensor(index)?.as_slice()
    }

    /// The tensor at `index`.
    #[inline(never)]
    pub fn tensor(&self, index: usize) -> Result<Tensor<'r>, Error> {
        match self.get(index)? {
            Value::Tensor(tensor) => Ok(tensor),
            _ => Err(Error::NotATensor { index }),
        }
    }

    /// The result at `index`, whatever it is.
    pub fn get(&self, index: usize) -> Result<Value<'r>, Error> {
        let count = self.len();
        let list = self.0.filter(|_| index < count).ok_or(Error::NoSuchOutput { index, count })?;
        Ok(match list.get(index as u32)? {
            Item::Number(Kind::F32, bits) => Value::F32(f32::from_bits(bits as u32)),
            Item::Number(Kind::F64, bits) => Value::F64(f64::from_bits(bits)),
            Item::Number(Kind::I64, bits) => Value::I64(bits as i64),
            Item::Number(_, bits) => Value::I32(bits as i32),
            Item::Ref(None) => Value::Null,
            Item::Ref(Some(object)) => {
                Self::read(object).map_err(|it| object.store().explain(it))?
            }
        })
    }

    fn read(object: Object<'r>) -> Result<Value<'r>, Fault> {
        // SAFETY: outputs are made from an exclusive borrow of the runtime for `'r` and only read,
        // and no input is borrowed any more.
        let frozen = |span: Span<'r>| unsafe { span.assume_unchanging() };
        Ok(match object.kind() {
            Kind::BUFFER_VIEW => {
                let view = BufferView::assume(object);
                Value::Tensor(Tensor {
                    tensor_type: view.tensor_type(),
                    bytes: frozen(view.elements()?.span()?),
                })
            }
            Kind::BUFFER | Kind::HAL_BUFFER => {
                Value::Bytes(frozen(BufferRange::whole(Buffer::assume(object)).span()?))
            }
            Kind::LIST => Value::List(Self(Some(List::assume(object)))),
            _ => Value::Opaque,
        })
    }
}

impl fmt::Debug for Outputs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Lists can hold themselves, so their elements are not shown.
        f.debug_struct("Outputs").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// Copies into the arena each result that is in a device's memory, or is not aligned for its
/// elements, as a constant of a module at an odd address may be.
///
/// The compiler drops the check of an input that the function only returns, so those are checked
/// here, if `export` is given.
pub(super) fn prepare<'s>(
    store: &'s Store<'s>,
    hal: &mut Hal<'_>,
    export: Option<&Export<'_>>,
) -> Result<(), Fault> {
    let Some(results) = Fiber(store.root(Root::Call)).results() else { return Ok(()) };
    let mut unchecked = export;
    for index in 0..results.len() {
        let Item::Ref(Some(object)) = results.get(index)? else { continue };
        if let Ok(view) = object.cast::<BufferView>() {
            if let Some(export) = unchecked.take_if(|_| view.input_position().is_some()) {
                check_returned_inputs(results, export, hal)?;
            }
            let (tensor, elements) = (view.tensor_type(), view.elements()?);
            let alignment = (tensor.element.bits() as usize / 8).clamp(1, 8).next_power_of_two();
            if !elements.span().is_ok_and(|it| it.as_ptr().addr() & (alignment - 1) == 0) {
                let copy = hal.copy_to_host(elements, Kind::HAL_BUFFER)?.assume::<HalBuffer>();
                let readable = BufferView::new(*copy, tensor, view.encoding())?;
                results.set(index, Item::Ref(Some(readable.object())))?;
            }
        } else if let Ok(buffer) = object.cast::<HalBuffer>().map(HalBuffer::bytes)
            && buffer.is_on_device()
        {
            let copy = hal.copy_to_host(BufferRange::whole(buffer), Kind::HAL_BUFFER)?;
            results.set(index, Item::Ref(Some(copy.object())))?;
        }
    }
    Ok(())
}

#[cold]
fn check_returned_inputs(
    results: List<'_>,
    export: &Export<'_>,
    hal: &mut Hal<'_>,
) -> Result<(), Fault> {
    for (spec, index) in export.result_specs().zip(0..results.len()) {
        if let Item::Ref(Some(object)) = results.get(index)?
            && let Ok(view) = object.cast::<BufferView>()
            && let (Some(position), given) = (view.input_position(), view.tensor_type())
            && let Some(expected) = spec.mismatch(&given)
        {
            hal.note_refusal(view);
            let input = Text::new(heapless::format!(16; "input{position}").unwrap_or_default());
            return Err(object.store().report(Error::TensorMismatch { input, expected, given }));
        }
    }
    Ok(())
}
