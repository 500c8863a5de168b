//! The `tensorlist` module. A tensor list is a `vm.list` of buffer views.
//!
//! Tensors are copied in and out, because compiled programs may update their own in place.

use core::task::Poll;

use super::Hal;
use crate::hal::{BufferRange, BufferView};
use crate::memory::{Handle, Kind, Owned, Store};
use crate::vm::native::Context;
use crate::vm::{Item, List};
use crate::{Error, Fault, Shape, TensorType, Text};

/// IREE's `INVALID_ARGUMENT`.
const STATUS: i32 = 3;

crate::native_table! {
    pub(super) fn table<'a> for Hal<'a> as "tensorlist" {
        "concat" => join::<false>,
        "from_tensor" => from_tensor,
        "get" => get,
        "reserve" => reserve,
        "set" => set,
        "stack" => join::<true>,
    }
}

type NewView<'s> = Result<Owned<'s, BufferView<'s>>, Fault>;

fn reserve<'s>(
    _: &mut Hal,
    context: Context<'s>,
    count: u32,
) -> Result<Owned<'s, List<'s>>, Fault> {
    List::new(context.store(), Kind::BUFFER_VIEW, count)
}

fn get<'s>(hal: &mut Hal, context: Context<'s>, list: List<'s>, index: u32) -> NewView<'s> {
    let view = tensor_at(list, index)?;
    copy_of(hal, context.store(), view.tensor_type(), view.elements()?)
}

fn set<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    (list, index): (List<'s>, u32),
    view: BufferView<'s>,
) -> Result<(), Fault> {
    let copy = copy_of(hal, context.store(), view.tensor_type(), view.elements()?)?;
    list.set(index, Item::Ref(Some(copy.object())))
}

/// Splits a tensor along its first dimension.
fn from_tensor<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    view: BufferView<'s>,
) -> Result<Poll<Owned<'s, List<'s>>>, Fault> {
    let store = context.store();
    let (count, row) = split_first(store, view.tensor_type())?;
    if context.suspended().get().is_none() {
        context.suspended().put(Some(List::new(store, Kind::BUFFER_VIEW, count)?));
    }
    let (list, elements) = (context.suspended().require::<List>()?, view.elements()?);
    let length = row.byte_length();
    for index in context.progress().get() as u32..count {
        let part = elements.part(length.saturating_mul(index.into()), length)?;
        list.set(index, Item::Ref(Some(copy_of(hal, store, row, part)?.object())))?;
        if !store.fuel().spend(1) {
            context.progress().set(u64::from(index) + 1);
            return Ok(Poll::Pending);
        }
    }
    Ok(Poll::Ready(list.retain()))
}

/// Joins the tensors along a new first dimension if `STACK`, or else along their own.
fn join<'s, const STACK: bool>(
    hal: &mut Hal,
    context: Context<'s>,
    list: List<'s>,
) -> Result<Poll<Owned<'s, BufferView<'s>>>, Fault> {
    let store = context.store();
    if list.is_empty() {
        return Err(refuse(store, "an empty tensor list has no shape to give its result"));
    }
    let rows_of = |view: BufferView| {
        if STACK { Ok((1, view.tensor_type())) } else { split_first(store, view.tensor_type()) }
    };
    let (_, row) = rows_of(tensor_at(list, 0)?)?;
    ensure_whole_bytes(store, row)?;
    // The first pass counts the rows, and the second copies them.
    loop {
        let joined = context.suspended().get().map(BufferView::assume);
        // The progress holds the number of tensors done, and above that the number of rows.
        let progress = context.progress().take();
        let mut rows = (progress >> 32) as u32;
        for index in progress as u32..list.len() {
            let view = tensor_at(list, index)?;
            let (count, its_row) = rows_of(view)?;
            if its_row.shape != row.shape || !its_row.element.fits(row.element) {
                let expected = if STACK { row } else { prepend(store, count, row)? };
                let (input, given) = (Text::new("a tensor in the list"), view.tensor_type());
                return Err(store.report(Error::TensorMismatch { input, expected, given }));
            }
            if let Some(joined) = joined {
                let (source, offset) =
                    (view.elements()?, row.byte_length().saturating_mul(rows.into()));
                copy(hal, store, source, joined.elements()?.part(offset, source.len())?)?;
            }
            rows = rows.checked_add(count).ok_or(Fault::OutOfBounds)?;
            if !store.fuel().spend(1) {
                context.progress().set(u64::from(rows) << 32 | u64::from(index + 1));
                return Ok(Poll::Pending);
            }
        }
        match joined {
            Some(joined) => return Ok(Poll::Ready(joined.retain())),
            None => {
                context.suspended().put(Some(allocate(hal, store, prepend(store, rows, row)?)?))
            }
        }
    }
}

fn tensor_at(list: List<'_>, index: u32) -> Result<BufferView<'_>, Fault> {
    match list.get(index)? {
        Item::Ref(Some(object)) => object.cast(),
        Item::Ref(None) => {
            Err(refuse(list.object().store(), "a tensor list's element was read before it was set"))
        }
        Item::Number(..) => Err(Fault::WrongType),
    }
}

/// The first dimension, and the type of what lies along it.
fn split_first(store: &Store, given: TensorType) -> Result<(u32, TensorType), Fault> {
    let mut dims = given.shape.dims();
    let count = dims.next().ok_or_else(|| store.report(Error::RankTooLow { least: 1, given }))?;
    let row = with_dims(store, given, dims)?;
    ensure_whole_bytes(store, row)?;
    Ok((count as u32, row))
}

fn prepend(store: &Store, count: u32, row: TensorType) -> Result<TensorType, Fault> {
    with_dims(store, row, [count as usize].into_iter().chain(row.shape.dims()))
}

fn with_dims(
    store: &Store,
    tensor: TensorType,
    mut dims: impl Iterator<Item = usize>,
) -> Result<TensorType, Fault> {
    let mut shape = Shape::default();
    dims.try_for_each(|dim| shape.push(dim as u64))
        .map_err(|(what, most)| store.report_limit(what, most))?;
    Ok(TensorType { shape, ..tensor })
}

fn ensure_whole_bytes(store: &Store, row: TensorType) -> Result<(), Fault> {
    let bits = row.shape.element_count().wrapping_mul(row.element.bits().into());
    if bits.is_multiple_of(8) {
        return Ok(());
    }
    Err(refuse(store, "a tensor list's rows must fill whole bytes: widen the elements"))
}

fn allocate<'s>(hal: &mut Hal, store: &'s Store<'s>, tensor: TensorType) -> NewView<'s> {
    let buffer = hal.allocate(store, 0, tensor.byte_length())?;
    BufferView::new(*buffer, tensor, BufferView::DENSE_ROW_MAJOR)
}

fn copy_of<'s>(
    hal: &mut Hal,
    store: &'s Store<'s>,
    tensor: TensorType,
    source: BufferRange<'s>,
) -> NewView<'s> {
    let view = allocate(hal, store, tensor)?;
    copy(hal, store, source, view.elements()?)?;
    Ok(view)
}

fn copy(
    hal: &mut Hal,
    store: &Store,
    source: BufferRange,
    target: BufferRange,
) -> Result<(), Fault> {
    store.fuel().spend_on_bytes(source.len() as usize);
    if let Ok(target) = target.span() {
        return hal.read(source, target);
    }
    let on_host = hal.copy_to_host(source, Kind::PRIVATE)?;
    hal.write(on_host.span(), target)
}

#[cold]
fn refuse(store: &Store, message: &str) -> Fault {
    store.report(Error::Failed { status: STATUS, message: Text::new(message) })
}
