//! The `io_parameters` module, through which programs read weights from parameter files.

use core::task::Poll;

use super::Builtins;
use super::hal::queue::{Progress, Queue, pass_on};
use super::hal::{Hint32, Hint64};
use crate::hal::{BufferRange, HalBuffer};
use crate::memory::{Buffer, Handle, Kind, Owned, Region, Span, Store};
use crate::parameters::{Parameter, ParameterFile};
use crate::vm::native::Context;
use crate::vm::{Item, List};
use crate::{Error, Fault, Text, limits};

/// The files that the embedder has added.
pub type Files<'a> = heapless::Vec<ParameterFile<'a>, { limits::PARAMETER_FILES }>;

/// An offset and a length for each name, the names' bytes, and a [`Transfer`] for each.
type Request<'s> = (Buffer<'s>, Buffer<'s>, Buffer<'s>);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Transfer {
    parameter_offset: u64,
    buffer_offset: u64,
    length: u64,
}

crate::native_table! {
    pub(super) fn table<'a> for Builtins<'a> as "io_parameters" {
        "gather" => gather,
        "load" => load,
        "scatter" => scatter,
    }
}

/// Gives a buffer for each parameter: the file's own bytes, where the device can use them.
fn load<'s>(
    Builtins { hal, parameters, .. }: &mut Builtins,
    context: Context<'s>,
    (queue, scope): (Queue<'s>, Option<Buffer<'s>>),
    _: (Hint64, Hint32, Hint32),
    request: Request<'s>,
) -> Result<Poll<Owned<'s, List<'s>>>, Fault> {
    if context.suspended().get().is_none() {
        let buffers = List::new(context.store(), Kind::HAL_BUFFER, count(request))?;
        context.suspended().put(Some(buffers));
    }
    let buffers: List = context.suspended().require()?;
    let progress = each_entry(context, queue, request, |index| {
        let (bytes, _) = fetch(parameters, scope, request, index)?;
        let buffer = hal.import(queue.0.index(), BufferRange::whole(*bytes))?;
        buffers.set(index, Item::Ref(Some(buffer.object())))
    })?;
    Ok(progress.map(|()| buffers.retain()))
}

/// Copies parameters into one buffer.
fn gather<'s>(
    Builtins { hal, parameters, .. }: &mut Builtins,
    context: Context<'s>,
    (queue, scope): (Queue<'s>, Option<Buffer<'s>>),
    target: HalBuffer<'s>,
    request: Request<'s>,
) -> Progress {
    each_entry(context, queue, request, |index| {
        let (bytes, offset) = fetch(parameters, scope, request, index)?;
        context.store().fuel().spend_on_bytes(bytes.span().len());
        hal.write(bytes.span(), target.range(offset, bytes.len())?)
    })
}

/// Does `work` for each entry of a request, pausing between any two, and then signals the queue.
fn each_entry(
    context: Context<'_>,
    queue: Queue<'_>,
    request: Request<'_>,
    mut work: impl FnMut(u32) -> Result<(), Fault>,
) -> Progress {
    for index in context.progress().get() as u32..count(request) {
        work(index)?;
        if !context.store().fuel().spend(1) {
            context.progress().set(u64::from(index) + 1);
            return Ok(Poll::Pending);
        }
    }
    pass_on(queue).map(Poll::Ready)
}

/// Parameter files are never written.
fn scatter<'s>(
    _: &mut Builtins,
    _: Context<'s>,
    _: (Queue<'s>, HalBuffer<'s>, Option<Buffer<'s>>),
    _: Request<'s>,
) -> Result<(), Fault> {
    Err(Fault::ReadOnly)
}

fn count((keys, ..): Request<'_>) -> u32 {
    (keys.len() / size_of::<[u32; 2]>() as u64).try_into().unwrap_or(u32::MAX)
}

/// The bytes that entry `index` of a request asks for, and their offset in the target.
fn fetch<'s>(
    files: &Files,
    scope: Option<Buffer<'s>>,
    (keys, names, transfers): Request<'s>,
    index: u32,
) -> Result<(Owned<'s, Buffer<'s>>, u64), Fault> {
    let store = keys.object().store();
    let [offset, length]: [u32; 2] = keys.span().get(index.into())?;
    store.limit("bytes in a parameter's name", length as usize, limits::NAME_LENGTH)?;
    let name: heapless::Vec<u8, { limits::NAME_LENGTH }> =
        names.span().slice(offset.into(), length.into())?.bytes().collect();
    let records: u64 = files.iter().map(|file| file.records as u64).sum();
    store.fuel().spend(records + u64::from(length));
    let (region, parameter) = find(files, scope.map_or(Span::constant(&[]), Buffer::span), &name)
        .map_err(|error| store.report(error))?;

    let Transfer { parameter_offset, buffer_offset, length } =
        transfers.span().get(index.into())?;
    let expected = parameter_offset.saturating_add(length);
    let given = match &parameter {
        Parameter::Stored(range) => range.len() as u64,
        Parameter::Splat { length, .. } => *length,
    };
    if expected > given {
        return Err(store.report(Error::ShortParameter { name: Text::new(name), expected, given }));
    }
    let bytes = match parameter {
        Parameter::Stored(range) => {
            let file = Buffer::over(store, Kind::PRIVATE, region)?;
            file.share(Kind::PRIVATE, range.start as u64 + parameter_offset, length)?
        }
        Parameter::Splat { mut pattern, .. } => {
            pattern.rotate_left(parameter_offset as usize % 16);
            repeat(store, &pattern, length)?
        }
    };
    Ok((bytes, buffer_offset))
}

fn find(files: &Files, scope: Span<'_>, name: &[u8]) -> Result<(Region, Parameter), Error> {
    let mut files = files.iter().enumerate().filter(|(_, file)| scope.equals(file.scope));
    if files.clone().next().is_none() {
        return Err(Error::MissingScope { scope: Text::from_bytes(scope.bytes()) });
    }
    files.find_map(|(index, file)| Some((Region::parameters(index), file.find(name)?))).ok_or_else(
        || Error::MissingParameter {
            scope: Text::from_bytes(scope.bytes()),
            name: Text::new(name),
        },
    )
}

fn repeat<'s>(
    store: &'s Store<'s>,
    pattern: &[u8],
    length: u64,
) -> Result<Owned<'s, Buffer<'s>>, Fault> {
    let buffer = Buffer::new(store, Kind::PRIVATE, length)?;
    for start in (0..length).step_by(pattern.len()) {
        let size = (length - start).min(pattern.len() as u64);
        buffer.span().slice(start, size)?.copy_from(Span::constant(pattern).slice(0, size)?)?;
    }
    Ok(buffer)
}
