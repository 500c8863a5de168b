//! Recording command buffers.

use super::{Hal, Hint32, Hint64};
use crate::Fault;
use crate::hal::{BufferRange, CommandBuffer, DeviceRef, Executable, HalBuffer, Place, Workgroups};
use crate::memory::{Buffer, Kind, Object, Owned};
use crate::vm::native::{Context, Ignored, Repeated};

/// A buffer, or null for an entry of the binding table.
pub(super) type Target<'s> = Option<HalBuffer<'s>>;
type Kernel<'s> = (CommandBuffer<'s>, Executable<'s>, u64);
/// The constants, and for each binding a reserved word, a table entry, a buffer and a range.
pub(super) type KernelArguments<'s> =
    (Repeated<'s, u32>, Repeated<'s, (Hint32, u32, Target<'s>, u64, u64)>);

fn place(buffer: Target<'_>, binding: u32, offset: u64, length: u64) -> Place<'_> {
    Place { buffer: buffer.map(HalBuffer::bytes), binding, offset, length }
}

pub(super) fn create<'s>(
    _: &mut Hal,
    _: Context<'s>,
    device: DeviceRef<'s>,
    _: (Hint32, Hint32, Hint64),
    binding_capacity: u32,
) -> Result<Owned<'s, CommandBuffer<'s>>, Fault> {
    CommandBuffer::new(device, binding_capacity)
}

pub(super) fn finalise(_: &mut Hal, _: Context, commands: CommandBuffer) -> Result<(), Fault> {
    commands.finalise()
}

pub(super) fn fill_buffer<'s>(
    _: &mut Hal,
    _: Context<'s>,
    commands: CommandBuffer<'s>,
    (buffer, offset, length, binding): (Target<'s>, u64, u64, u32),
    (pattern, size, _): (u64, u32, Hint64),
) -> Result<(), Fault> {
    commands.fill(place(buffer, binding, offset, length), pattern, size)
}

/// Writes the bytes that the source has now, whatever it holds when the command runs.
pub(super) fn update_buffer<'s>(
    _: &mut Hal,
    context: Context<'s>,
    commands: CommandBuffer<'s>,
    (source, source_offset): (Buffer<'s>, u64),
    (buffer, offset, length, binding, _): (Target<'s>, u64, u64, u32, Hint64),
) -> Result<(), Fault> {
    let bytes = source.span().slice(source_offset, length)?;
    let snapshot = Buffer::copy_of(context.store(), Kind::PRIVATE, bytes)?;
    commands.copy(BufferRange::whole(*snapshot).into(), place(buffer, binding, offset, length))
}

pub(super) fn copy_buffer<'s>(
    _: &mut Hal,
    _: Context<'s>,
    (commands, source_binding, target_binding): (CommandBuffer<'s>, u32, u32),
    (source, source_offset): (Target<'s>, u64),
    (target, target_offset): (Target<'s>, u64),
    (length, _): (u64, Hint64),
) -> Result<(), Fault> {
    let source = place(source, source_binding, source_offset, length);
    commands.copy(source, place(target, target_binding, target_offset, length))
}

pub(super) fn dispatch<'s>(
    _: &mut Hal,
    _: Context<'s>,
    kernel: Kernel<'s>,
    (x, y, z, _): (u32, u32, u32, Hint64),
    arguments: KernelArguments<'s>,
) -> Result<(), Fault> {
    record_dispatch(kernel, Workgroups::Fixed([x, y, z]), arguments)
}

pub(super) fn dispatch_indirect<'s>(
    _: &mut Hal,
    _: Context<'s>,
    kernel: Kernel<'s>,
    (binding, buffer, offset, _): (u32, Target<'s>, u64, Hint64),
    arguments: KernelArguments<'s>,
) -> Result<(), Fault> {
    let counts = place(buffer, binding, offset, size_of::<[u32; 3]>() as u64);
    record_dispatch(kernel, Workgroups::Indirect(counts), arguments)
}

fn record_dispatch<'s>(
    (commands, executable, kernel): Kernel<'s>,
    workgroups: Workgroups<'s>,
    (mut constants, bindings): KernelArguments<'s>,
) -> Result<(), Fault> {
    let mut bindings = bindings.map(|binding| {
        binding.map(|(_, binding, buffer, offset, length)| place(buffer, binding, offset, length))
    });
    commands.dispatch(executable, kernel, workgroups, &mut constants, &mut bindings)
}

pub(super) fn collective<'s>(
    _: &mut Hal,
    _: Context<'s>,
    _: Ignored<(CommandBuffer<'s>, Object<'s>)>,
    _: Ignored<(i32, i32, i32, i32)>,
    _: Ignored<(Target<'s>, Target<'s>)>,
    _: Ignored<(i64, i64, i64, i64, i64)>,
) -> Result<(), Fault> {
    Err(Fault::Unsupported)
}

// Commands run in order in coherent memory, so the rest have nothing to record.

pub(super) fn execution_barrier(
    _: &mut Hal,
    _: Context,
    commands: CommandBuffer,
    _: (Hint32, Hint32, Hint64),
) -> Result<(), Fault> {
    commands.check_recording()
}

pub(super) fn advise_buffer(
    _: &mut Hal,
    _: Context,
    commands: CommandBuffer,
    _: Ignored<(Target, i64, i64, i64, i32)>,
) -> Result<(), Fault> {
    commands.check_recording()
}

pub(super) fn synchronise_buffer(
    _: &mut Hal,
    _: Context,
    commands: CommandBuffer,
    _: Ignored<(i32, Target, i64, i64)>,
) -> Result<(), Fault> {
    commands.check_recording()
}

pub(super) fn begin_debug_group(
    _: &mut Hal,
    _: Context,
    commands: CommandBuffer,
    _label: Ignored<Buffer>,
) -> Result<(), Fault> {
    commands.check_recording()
}

pub(super) fn end_debug_group(
    _: &mut Hal,
    _: Context,
    commands: CommandBuffer,
) -> Result<(), Fault> {
    commands.check_recording()
}
