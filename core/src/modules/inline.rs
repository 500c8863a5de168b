//! The `hal_inline` and `hal_loader` modules, which the inline execution models use in place of
//! `hal`. They name no device, so kernels go to the first that runs them.

use super::Hal;
use super::hal::buffers::{self, NewBuffer};
use super::hal::queue::{self, Progress};
use super::hal::{Hint32, devices, trace, views};
use crate::Fault;
use crate::hal::{BufferRange, CommandBuffer, DeviceRef, Executable, HalBuffer, Place, Workgroups};
use crate::memory::{Buffer, Handle, Kind, Owned};
use crate::vm::native::{Context, Repeated};

/// The same bytes as a `hal.buffer` and as a `vm.buffer`.
type NewStorage<'s> = Result<(Owned<'s, HalBuffer<'s>>, Owned<'s, Buffer<'s>>), Fault>;
type Range<'s> = (Buffer<'s>, u64, u64);

crate::native_table! {
    pub(super) fn buffer_table<'a> for Hal<'a> as "hal_inline" {
        "buffer.allocate" => allocate,
        "buffer.allocate.initialized" => allocate_copy,
        "buffer.length" => buffers::length,
        "buffer.storage" => storage,
        "buffer.subspan" => buffers::subspan,
        "buffer.wrap" => wrap,
        "buffer_view.assert" => views::assert,
        "buffer_view.buffer" => views::buffer,
        "buffer_view.create" => views::create,
        "buffer_view.dim" => views::dim,
        "buffer_view.element_type" => views::element_type,
        "buffer_view.encoding_type" => views::encoding_type,
        "buffer_view.rank" => views::rank,
        "buffer_view.trace" => trace::trace,
        "device.query.i64" => query,
    }
}

crate::native_table! {
    pub(super) fn loader_table<'a> for Hal<'a> as "hal_loader" {
        "executable.dispatch" => dispatch::<u64>,
        // Up to compiler 3.11.
        "executable.dispatch" => dispatch::<u32>,
        "executable.load" => load,
        "executable.lookup.function" => devices::find_kernel,
        "executable.query_support" => supports,
    }
}

fn allocate<'s>(hal: &mut Hal, context: Context<'s>, _: Hint32, length: u64) -> NewStorage<'s> {
    let buffer = hal.allocate(context.store(), 0, length)?;
    let bytes = storage(hal, context, *buffer)?;
    Ok((buffer, bytes))
}

fn allocate_copy<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    alignment: Hint32,
    source: Range<'s>,
) -> NewStorage<'s> {
    let source = range(source)?.span()?;
    let (buffer, bytes) = allocate(hal, context, alignment, source.len() as u64)?;
    bytes.span().copy_from(source)?;
    Ok((buffer, bytes))
}

fn storage<'s>(
    _: &mut Hal,
    _: Context<'s>,
    buffer: HalBuffer<'s>,
) -> Result<Owned<'s, Buffer<'s>>, Fault> {
    let whole = BufferRange::whole(buffer.bytes());
    whole.span()?;
    whole.share(Kind::BUFFER)
}

fn wrap<'s>(_: &mut Hal, _: Context<'s>, source: Range<'s>) -> NewBuffer<'s> {
    Ok(range(source)?.share(Kind::HAL_BUFFER)?.assume())
}

fn query<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    question: (Buffer<'s>, Buffer<'s>),
) -> Result<(i32, i64), Fault> {
    for index in 0..hal.devices.len() as u32 {
        let device = DeviceRef::get(context.store(), index)?;
        if let answer @ (1, _) = devices::query(hal, context, device, question)? {
            return Ok(answer);
        }
    }
    Ok((0, 0))
}

fn supports(hal: &mut Hal, _: Context, format: Buffer) -> Result<i32, Fault> {
    Ok(device_for(hal, format).is_some().into())
}

fn load<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    contents: (Buffer<'s>, Buffer<'s>, Option<Buffer<'s>>),
) -> Result<Owned<'s, Executable<'s>>, Fault> {
    let device = DeviceRef::get(context.store(), device_for(hal, contents.0).unwrap_or(0))?;
    devices::create_executable(hal, context, (device, Default::default()), contents)
}

fn dispatch<'s, Kernel: Into<u64>>(
    hal: &mut Hal,
    context: Context<'s>,
    (executable, kernel): (Executable<'s>, Kernel),
    (x, y, z): (u32, u32, u32),
    (mut constants, bindings): (Repeated<'s, u32>, Repeated<'s, Range<'s>>),
) -> Progress {
    let (store, kernel) = (context.store(), kernel.into());
    let device = DeviceRef::get(store, executable.device())?;
    let is_resuming = context.suspended().get().is_some();
    // Weights come straight from the module, which may not be aligned for the kernels.
    let copies = store.allocate(Kind::PRIVATE, 0, if is_resuming { 0 } else { bindings.len() })?;
    for (slot, binding) in copies.slots().iter().zip(bindings.clone()) {
        if let Some(constant) = Some(range(binding?)?.span()?).filter(|it| !it.is_writable()) {
            slot.put(hal.copy_for(store, device.index(), constant)?);
        }
    }
    let mut places = copies.slots().iter().zip(bindings).map(|(copy, binding)| {
        let copy = copy.get().map(|copy| BufferRange::whole(Buffer::assume(copy)));
        Ok(Place::from(copy.map_or(range(binding?), Ok)?))
    });
    let mut record = |commands: CommandBuffer<'s>| {
        let workgroups = Workgroups::Fixed([x, y, z]);
        commands.dispatch(executable, kernel, workgroups, &mut constants, &mut places)
    };
    queue::submit(hal, context, (device, Default::default(), None, None), &mut || {
        queue::one_command(device, &mut record)
    })
}

fn device_for(hal: &Hal, format: Buffer) -> Option<u32> {
    let is_wanted = |known: &&str| format.span().equals(known);
    hal.devices.iter().position(|it| it.formats().iter().any(is_wanted)).map(|index| index as u32)
}

fn range((buffer, offset, length): Range<'_>) -> Result<BufferRange<'_>, Fault> {
    BufferRange::whole(buffer).part(offset, length)
}
