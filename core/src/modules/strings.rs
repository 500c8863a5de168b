//! The `strings` module. A string is a `vm.buffer` of UTF-8, and several are a list of those.

mod builder;
mod elements;

use core::fmt::Debug;
use core::task::Poll;

use super::{Builtins, Hal};
use crate::Fault;
use crate::hal::BufferView;
use crate::memory::{Buffer, Handle, Kind, Object, Owned, Slot};
use crate::vm::native::Context;
use crate::vm::{Item, List};
use builder::{build, string_of};
use elements::Elements;

crate::native_table! {
    pub(super) fn table<'a> for Hal<'a> as "strings" {
        "concat" => concat,
        "f32_to_string" => number_to_string::<f32>,
        "f64_to_string" => number_to_string::<f64>,
        "gather" => gather,
        "i32_to_string" => number_to_string::<i32>,
        "i64_to_string" => number_to_string::<i64>,
        "tensor_to_string" => tensor_to_string,
        "tensor_to_strings" => tensor_to_strings,
    }
}

crate::native_table! {
    pub(super) fn console_table<'a> for Builtins<'a> as "strings" {
        "print" => print,
    }
}

type Made<'s, T> = Result<Poll<Owned<'s, T>>, Fault>;

fn number_to_string<'s, T: Debug>(
    _: &mut Hal,
    context: Context<'s>,
    number: T,
) -> Result<Owned<'s, Buffer<'s>>, Fault> {
    string_of(context.store(), |text| text.show(&number))
}

/// Writes `[[1, 2], [3, 4]]`.
fn tensor_to_string<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    view: BufferView<'s>,
) -> Made<'s, Buffer<'s>> {
    let (elements, shape) = (Elements::of(hal, context, view)?, view.tensor_type().shape);
    // One for each dimension that has a boundary before the element at `index`.
    let brackets = |index: u64| {
        let strides = shape.dims().rev().scan(1u64, |stride, dim| {
            *stride = stride.saturating_mul(dim as u64);
            Some(*stride)
        });
        strides.take_while(move |&stride| index.is_multiple_of(stride))
    };
    build(context, elements.len().max(1), |index, text| {
        if elements.len() == 0 {
            return text.push_str("[]");
        }
        text.push_str(if index == 0 { "" } else { ", " })?;
        brackets(index.into()).try_for_each(|_| text.push_str("["))?;
        elements.show(index, text)?;
        brackets(u64::from(index) + 1).try_for_each(|_| text.push_str("]"))
    })
}

fn tensor_to_strings<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    view: BufferView<'s>,
) -> Made<'s, List<'s>> {
    let elements = Elements::of(hal, context, view)?;
    collect(context, elements.len(), |index| {
        string_of(context.store(), |text| elements.show(index, text))
    })
}

fn gather<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    strings: List<'s>,
    indices: BufferView<'s>,
) -> Made<'s, List<'s>> {
    let indices = Elements::of(hal, context, indices)?;
    collect(context, indices.len(), |index| Ok(string_at(strings, indices.index(index)?)?.retain()))
}

fn concat<'s>(_: &mut Hal, context: Context<'s>, strings: List<'s>) -> Made<'s, Buffer<'s>> {
    build(context, strings.len(), |index, text| text.push(string_at(strings, index)?.span()))
}

/// Prints a line. It may end up on a terminal, so control characters are replaced.
fn print<'s>(
    builtins: &mut Builtins,
    context: Context<'s>,
    line: Buffer<'s>,
) -> Result<Poll<()>, Fault> {
    let Some(console) = &mut builtins.console else { return Ok(Poll::Ready(())) };
    let (line, done) = (line.span(), context.progress());
    while done.get() < line.len() as u64 {
        let rest = line.slice(done.get(), line.len() as u64 - done.get())?;
        let piece = heapless::Vec::<u8, 64>::from_iter(rest.bytes().take(64));
        let Some(chunk) = piece.utf8_chunks().next() else { break };
        // A character that the end of the piece cuts is whole at the start of the next one.
        let (text, length) = match chunk.valid() {
            "" => ("\u{FFFD}", chunk.invalid().len()),
            valid => (valid, valid.len()),
        };
        let parts = text.split(|it: char| it.is_control() && !matches!(it, '\n' | '\t'));
        for part in parts.flat_map(|part| ["\u{FFFD}", part]).skip(1) {
            // What becomes of the text is not the program's concern.
            let _ = console.write_str(part);
        }
        done.set(done.get() + length as u64);
        if !context.store().fuel().spend(piece.len() as u64) {
            return Ok(Poll::Pending);
        }
    }
    let _ = console.write_str("\n");
    Ok(Poll::Ready(()))
}

fn string_at(strings: List<'_>, index: u32) -> Result<Buffer<'_>, Fault> {
    let Item::Ref(object) = strings.get(index)? else { return Err(Fault::WrongType) };
    object.ok_or(Fault::NullRef)?.cast()
}

/// Makes a list of `count` strings, pausing between any two.
fn collect<'s>(
    context: Context<'s>,
    count: u32,
    string: impl Fn(u32) -> Result<Owned<'s, Buffer<'s>>, Fault>,
) -> Made<'s, List<'s>> {
    let (store, result) = (context.store(), Kept::Result.slot(context)?);
    if result.get().is_none() {
        result.put(Some(List::new(store, Kind::BUFFER, count)?));
    }
    let list: List = result.require()?;
    for index in context.progress().get() as u32..count {
        list.set(index, Item::Ref(Some(string(index)?.object())))?;
        if !store.fuel().spend(1) {
            context.progress().set(u64::from(index) + 1);
            return Ok(Poll::Pending);
        }
    }
    Ok(Poll::Ready(list.retain()))
}

/// What a function holds on to while it is paused.
enum Kept {
    Input,
    Result,
}

impl Kept {
    fn slot(self, context: Context<'_>) -> Result<Slot<'_>, Fault> {
        if context.suspended().get().is_none() {
            context.suspended().put(Some(context.store().allocate(Kind::PRIVATE, 0, 2)?));
        }
        Ok(context.suspended().require::<Object>()?.slot(self as usize))
    }
}
