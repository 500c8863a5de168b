//! Makes results of the last call inputs of the next, where they lie.

use super::Value;
use crate::hal::{BufferView, HalBuffer};
use crate::memory::{Buffer, Handle, Kind, Owned, Root, Store};
use crate::modules::Hal;
use crate::vm::{Fiber, Item};
use crate::{Error, Export, Fault, TensorType};

/// Firmware has no flash to spare for this.
pub(super) const IS_BUILT: bool = !cfg!(target_os = "none");

#[inline]
pub(super) fn is_wanted(inputs: &[Value<'_>]) -> bool {
    IS_BUILT && inputs.iter().any(|input| matches!(input, Value::Output(_)))
}

fn result<'s>(store: &'s Store<'s>, index: usize) -> Result<BufferView<'s>, Error> {
    let results = Fiber(store.root(Root::Call)).results();
    let count = results.map_or(0, |list| list.len() as usize);
    let list = results.filter(|_| index < count).ok_or(Error::NoSuchOutput { index, count })?;
    match list.get(index as u32)? {
        Item::Ref(Some(object)) => object.cast().map_err(|_| Error::NotATensor { index }),
        _ => Err(Error::NotATensor { index }),
    }
}

/// Fails unless each result that `inputs` name is a tensor.
pub(super) fn check<'s>(store: &'s Store<'s>, inputs: &[Value<'_>]) -> Result<(), Error> {
    inputs.iter().try_for_each(|input| match *input {
        Value::Output(index) => result(store, index).map(drop),
        _ => Ok(()),
    })
}

pub(super) fn tensor_type<'s>(store: &'s Store<'s>, input: &Value<'_>) -> Option<TensorType> {
    match *input {
        Value::Output(index) if IS_BUILT => result(store, index).ok().map(BufferView::tensor_type),
        _ => input.tensor_type().copied(),
    }
}

/// A new view, with a buffer of its own over the result's elements.
pub(super) fn share<'s>(
    store: &'s Store<'s>,
    index: usize,
) -> Result<Owned<'s, BufferView<'s>>, Fault> {
    let view = result(store, index).map_err(|error| store.report(error))?;
    let length = view.elements()?.len();
    let buffer = view.buffer()?.bytes().share(Kind::HAL_BUFFER, 0, length)?.assume::<HalBuffer>();
    BufferView::new(*buffer, view.tensor_type(), view.encoding())
}

/// A function may update any argument in place. So once the other results are gone, this copies
/// each that is a constant, or whose bytes a global or another argument can still reach.
pub(super) fn make_private<'s>(
    store: &'s Store<'s>,
    hal: &mut Hal<'_>,
    export: &Export<'_>,
    inputs: &[Value<'_>],
) -> Result<(), Fault> {
    let registers = Fiber(store.root(Root::Call)).frame().ok_or(Fault::WrongState)?.registers();
    let views = || {
        let arguments = inputs.iter().zip(export.signature().argument_registers());
        let results = arguments.filter(|(input, _)| matches!(input, Value::Output(_)));
        results.filter_map(|(_, (_, register))| registers.slot(register).require().ok())
    };
    let bytes = |view: BufferView<'s>| view.buffer().map(HalBuffer::bytes);
    let addresses = |buffer: Buffer<'_>| {
        let start = buffer.span().as_ptr().addr();
        start..start + buffer.span().len()
    };
    for view in views() {
        let buffer = bytes(view)?;
        let (owner, own) = (buffer.owner().object(), addresses(buffer));
        let (mut sharers, mut overlaps) = (0, 0);
        for other in views().flat_map(bytes).filter(|it| it.owner().object() == owner) {
            let theirs = addresses(other);
            sharers += 1;
            overlaps += u32::from(theirs.start < own.end && own.start < theirs.end);
        }
        let is_private = buffer.is_writable() && owner.references() == sharers && overlaps <= 1;
        if let Some(copy) = hal.copy_of_result(store, buffer.span(), is_private)? {
            view.object().slot(0).set(*copy);
        }
    }
    Ok(())
}
