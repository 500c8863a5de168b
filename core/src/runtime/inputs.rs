//! Hands a caller's values to a function, and takes borrowed ones back.

use super::{Value, feedback};
use crate::format::named_dims;
use crate::hal::{BufferRange, BufferView, Fence};
use crate::memory::{Buffer, Handle, Kind, Object, Region, Root, Span, Store};
use crate::modules::Hal;
use crate::vm::{Fiber, Frame};
use crate::{Error, Export, Fault, Tensor, TensorMut, Text, limits};

/// An export, with what its attributes say about its inputs.
#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    pub export: Export<'a>,
    input_count: usize,
    /// The text of its stored inputs, if any dimension has a name.
    named_dims: Option<&'a [u8]>,
}

impl<'a> Callee<'a> {
    #[inline(always)]
    pub fn new(export: Export<'a>) -> Self {
        let input_count = export.argument_count();
        Self { export, input_count, named_dims: export.inputs_with_named_dims() }
    }

    /// Checks the number and the types of the inputs. The function itself checks tensors' shapes.
    pub fn check(&self, store: &Store<'_>, inputs: &[Value<'_>]) -> Result<(), Error> {
        let (expected, given) = (self.input_count, inputs.len());
        if expected != given {
            return Err(Error::InputCount { expected, given });
        }
        let types = self.export.signature().argument_types();
        for (index, (input, expected)) in inputs.iter().zip(types).enumerate() {
            let given = input.value_type();
            if expected != given {
                return Err(Error::InputType { index, expected, given });
            }
        }
        if feedback::is_wanted(inputs) {
            feedback::check(store, inputs)?;
        }
        if let Some(stored) = self.named_dims {
            check_named_sizes(store, &self.export, stored, inputs)?;
        }
        let most = limits::BORROWED_INPUTS;
        let writable = Regions::new(inputs).other;
        if writable > most { Err(Error::Limit { what: "writable inputs", most }) } else { Ok(()) }
    }
}

/// A function reads each input's sizes on their own, and does not compare those of one name.
#[inline(never)]
fn check_named_sizes(
    store: &Store<'_>,
    export: &Export<'_>,
    stored: &[u8],
    inputs: &[Value<'_>],
) -> Result<(), Error> {
    let mut first_seen = [None; limits::NAMED_DIMENSIONS];
    named_dims(stored, |input, axis, name| {
        let tensor = inputs.get(input).and_then(|input| feedback::tensor_type(store, input));
        let size = tensor.and_then(|tensor| tensor.shape.dim(axis));
        let Some((size, seen)) = size.zip(first_seen.get_mut(name)) else { return Ok(()) };
        match *seen.get_or_insert((input as u16, size as u32)) {
            (first, wanted) if wanted as usize != size => Err(Error::SizeMismatch {
                dimension: Text::new(if cfg!(feature = "messages") {
                    export.dimension_name(name)
                } else {
                    &[]
                }),
                first: first.into(),
                expected: wanted as usize,
                index: input,
                given: size,
            }),
            _ => Ok(()),
        }
    })
}

/// Hands out the regions that inputs are borrowed into. Writable ones always get one, since a copy
/// would not do for them.
pub(super) struct Regions {
    writable: usize,
    other: usize,
}

impl Regions {
    pub fn new(inputs: &[Value<'_>]) -> Self {
        Self { writable: 0, other: inputs.iter().filter(|input| is_writable(input)).count() }
    }

    /// The region and the bytes of the next input, if it is borrowed.
    pub fn next<'v>(&mut self, input: &Value<'v>) -> Option<(Region, Span<'v>)> {
        let bytes = bytes(input)?;
        let next = if bytes.is_writable() { &mut self.writable } else { &mut self.other };
        *next += 1;
        Some((Region::input(*next - 1)?, bytes))
    }
}

fn is_writable(input: &Value<'_>) -> bool {
    matches!(input, Value::TensorMut(_) | Value::Storage(_))
}

fn bytes<'v>(input: &Value<'v>) -> Option<Span<'v>> {
    match *input {
        // Not constant: only the module stays unchanged for as long as what is made from it.
        Value::Tensor(Tensor { bytes, .. }) | Value::Bytes(bytes) => Some(Span::borrowed(bytes)),
        Value::TensorMut(tensor) | Value::Storage(tensor) => Some(tensor.bytes),
        _ => None,
    }
}

/// Starts the call, once the inputs are in their [`Regions`].
pub(super) fn pass<'s>(
    store: &'s Store<'s>,
    hal: &mut Hal<'_>,
    export: &Export<'_>,
    inputs: &[Value<'_>],
) -> Result<(), Fault> {
    let frame = Frame::new(store.root(Root::Instance).require()?, export.function())?;
    let mut filled = 0;

    let registers = frame.registers();
    let mut parameters = export.signature().argument_registers().map(|(_, register)| register);
    let mut regions = Regions::new(inputs);
    for ((position, input), register) in inputs.iter().enumerate().zip(&mut parameters) {
        let region = regions.next(input);
        let mut buffer = |kind| {
            let bytes = bytes(input).ok_or(Fault::WrongType)?;
            let copy = match kind {
                Kind::HAL_BUFFER => hal.copy_of_input(store, bytes)?,
                _ => None,
            };
            // Nothing is left to borrow once a read-only input has been copied.
            let Some((region, _)) = region.filter(|_| copy.is_none() || bytes.is_writable()) else {
                return copy.map_or_else(|| Buffer::copy_of(store, kind, bytes), Ok);
            };
            // For each borrowed input, its buffer and the copy that the device needs, if any.
            let root = store.root(Root::Borrowed);
            if filled == 0 {
                root.put(Some(store.allocate(Kind::PRIVATE, 0, 2 * inputs.len())?));
            }
            let (borrowed, buffer) =
                (root.require::<Object>()?, Buffer::over(store, kind, region)?);
            borrowed.slot(filled).set(*buffer);
            borrowed.slot(filled + 1).put(copy.as_deref().copied().map(Handle::retain));
            filled += 2;
            Ok(copy.unwrap_or(buffer))
        };
        match *input {
            Value::I32(value) => registers.set(register, value),
            Value::I64(value) => registers.set(register, value),
            Value::F32(value) => registers.set(register, value),
            Value::F64(value) => registers.set(register, value),
            Value::Null => {}
            Value::Tensor(Tensor { tensor_type, .. })
            | Value::TensorMut(TensorMut { tensor_type, .. }) => {
                let buffer = buffer(Kind::HAL_BUFFER)?.assume();
                let view = BufferView::new(*buffer, tensor_type, BufferView::DENSE_ROW_MAJOR)?;
                view.mark_as_input(position);
                registers.slot(register).set(*view);
            }
            Value::Output(index) if feedback::IS_BUILT => {
                let view = feedback::share(store, index)?;
                view.mark_as_input(position);
                registers.slot(register).set(*view);
            }
            Value::Storage(_) => registers.slot(register).set(*buffer(Kind::HAL_BUFFER)?),
            Value::Bytes(_) => registers.slot(register).set(*buffer(Kind::BUFFER)?),
            #[cfg(feature = "device-memory")]
            Value::DeviceTensor(crate::DeviceTensor { tensor_type, allocation }) => {
                let token = || hal.has_memory(0).then_some(allocation).ok_or(Fault::WrongMemory);
                let buffer =
                    Buffer::on_device(store, 0, tensor_type.byte_length(), token)?.assume();
                let view = BufferView::new(*buffer, tensor_type, BufferView::DENSE_ROW_MAJOR)?;
                view.mark_as_input(position);
                registers.slot(register).set(*view);
            }
            _ => return Err(Fault::WrongType),
        }
    }
    // An asynchronous function waits for nothing, and is done with its fence when it returns.
    if let Some(signal) = parameters.nth(1) {
        registers.slot(signal).set(*Fence::new(store)?);
    }
    Fiber(store.root(Root::Call)).start(frame);
    if feedback::is_wanted(inputs) {
        feedback::make_private(store, hal, export, inputs)?;
    }
    Ok(())
}

/// Ends the borrows. First, a writable input gets back what was written to its copy, and an input
/// that the program still holds moves into the arena.
pub(super) fn release(store: &mut Store<'_>, hal: &mut Hal<'_>) -> Result<(), Fault> {
    let mut outcome = Ok(());
    if let Some(borrowed) = store.root(Root::Borrowed).take() {
        let mut buffers = borrowed.slots().iter().map(|slot| slot.get().map(Buffer::assume));
        while let (Some(Some(input)), Some(copy)) = (buffers.next(), buffers.next()) {
            outcome = outcome.and(match copy {
                Some(copy) => hal.read(BufferRange::whole(copy), input.span()),
                None if input.object().is_shared() => input.move_into_arena(),
                _ => Ok(()),
            });
        }
    }
    store.end_borrows();
    outcome
}

/// Ends the borrows of a call that was leaked, without reading inputs that may be gone.
pub(super) fn forget(store: &mut Store<'_>) {
    store.end_borrows();
    store.root(Root::Borrowed).clear();
    Buffer::empty_all_borrowed(store);
}
