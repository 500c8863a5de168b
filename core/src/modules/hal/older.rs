//! The signatures that imports had in compilers 3.0 to 3.11, each passed on to today's function.

use core::task::Poll;

use super::buffers::NewBuffer;
use super::commands::{KernelArguments, Target};
use super::fences::Fences;
use super::queue::{Progress, Queue};
use super::{Hal, Hint32, Hint64, commands, devices, fences, queue};
use crate::Fault;
use crate::hal::{CommandBuffer, DeviceRef, Executable, Fence, File, HalBuffer};
use crate::memory::{Buffer, Handle, Object, Owned};
use crate::vm::native::{Context, Ignored, Repeated};

/// Before 3.12, a kernel is named by its position among the executable's exports.
type Kernel<'s> = (CommandBuffer<'s>, Executable<'s>, u32);
type Done = Result<(), Fault>;

fn ignored<T>() -> Ignored<T> {
    Ignored::default()
}

crate::native_table! {
    pub(in crate::modules) fn table<'a> for Hal<'a> as "hal" {
        // Up to 3.11.
        "command_buffer.dispatch" => dispatch,
        "command_buffer.dispatch.indirect" => dispatch_indirect,
        // Up to 3.3, mostly with narrower flags or none.
        "channel.create" => create_channel,
        "channel.split" => split_channel,
        "command_buffer.copy_buffer" => copy_buffer,
        "command_buffer.execution_barrier" => execution_barrier,
        "command_buffer.fill_buffer" => fill_buffer,
        "command_buffer.update_buffer" => update_buffer,
        "device.queue.alloca" => alloca,
        "device.queue.dealloca" => dealloca,
        "device.queue.execute" => execute,
        "device.queue.execute.indirect" => execute_indirect,
        "device.queue.read" => transfer::<File, HalBuffer>,
        "device.queue.write" => transfer::<HalBuffer, File>,
        "executable.create" => create_executable,
        "fence.await" => wait,
        "fence.create" => create_fence,
        "fence.join" => join,
    }
}

fn dispatch<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    (recording, executable, kernel): Kernel<'s>,
    workgroups: (u32, u32, u32, Hint64),
    arguments: KernelArguments<'s>,
) -> Done {
    commands::dispatch(hal, context, (recording, executable, kernel.into()), workgroups, arguments)
}

fn dispatch_indirect<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    (recording, executable, kernel): Kernel<'s>,
    workgroups: (u32, Target<'s>, u64, Hint64),
    arguments: KernelArguments<'s>,
) -> Done {
    let kernel = (recording, executable, kernel.into());
    commands::dispatch_indirect(hal, context, kernel, workgroups, arguments)
}

fn create_channel<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    _: Ignored<(DeviceRef<'s>, i64, i32)>,
    group: Ignored<(Buffer<'s>, Buffer<'s>, i32, i32)>,
) -> Result<Owned<'s, Object<'s>>, Fault> {
    devices::create_channel(hal, context, ignored(), group)
}

fn split_channel<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    _: Ignored<(Object<'s>, i32, i32, i32)>,
) -> Result<Owned<'s, Object<'s>>, Fault> {
    devices::split_channel(hal, context, ignored())
}

fn copy_buffer<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    bindings: (CommandBuffer<'s>, u32, u32),
    (source, target, length): ((Target<'s>, u64), (Target<'s>, u64), u64),
) -> Done {
    commands::copy_buffer(hal, context, bindings, source, target, (length, ignored()))
}

fn execution_barrier(
    _: &mut Hal,
    _: Context,
    recording: CommandBuffer,
    _: (Hint32, Hint32, Hint32),
) -> Done {
    recording.check_recording()
}

fn fill_buffer<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    recording: CommandBuffer<'s>,
    target: (Target<'s>, u64, u64, u32),
    (pattern, size): (u32, u32),
) -> Done {
    commands::fill_buffer(hal, context, recording, target, (pattern.into(), size, ignored()))
}

fn update_buffer<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    recording: CommandBuffer<'s>,
    source: (Buffer<'s>, u64),
    (buffer, offset, length, binding): (Target<'s>, u64, u64, u32),
) -> Done {
    commands::update_buffer(
        hal,
        context,
        recording,
        source,
        (buffer, offset, length, binding, ignored()),
    )
}

fn alloca<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    (_, memory, usage, length): (Hint32, Hint32, Hint32, u64),
) -> NewBuffer<'s> {
    queue::alloca(hal, context, queue, (ignored(), memory, usage), (length, ignored()))
}

fn dealloca(_: &mut Hal, _: Context, queue: Queue, _: HalBuffer) -> Done {
    queue::pass_on(queue)
}

/// Runs any number of command buffers, and signals after the last.
fn execute<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    (device, affinity, wait, signal): Queue<'s>,
    recordings: Repeated<'s, CommandBuffer<'s>>,
) -> Progress {
    for recording in recordings.skip(context.progress().get() as usize) {
        let unsignalled = (device, affinity, wait, None);
        if queue::execute(hal, context, unsignalled, (recording?, ignored()))?.is_pending() {
            return Ok(Poll::Pending);
        }
        context.suspended().clear();
        context.progress().update(|done| done + 1);
    }
    queue::pass_on((device, affinity, wait, signal)).map(Poll::Ready)
}

fn execute_indirect<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    recording: CommandBuffer<'s>,
    table: Repeated<'s, (Target<'s>, u64, u64)>,
) -> Progress {
    queue::execute_indirect(hal, context, queue, (recording, ignored()), table)
}

fn transfer<'s, From: Handle<'s>, To: Handle<'s>>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    (source, target): ((From, u64), (To, u64)),
    (length, _): (u64, Hint32),
) -> Progress {
    queue::transfer(hal, context, queue, source, target, (length, ignored()))
}

fn create_executable<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    device: DeviceRef<'s>,
    contents: (Buffer<'s>, Buffer<'s>, Option<Buffer<'s>>),
) -> Result<Owned<'s, Executable<'s>>, Fault> {
    devices::create_executable(hal, context, (device, ignored()), contents)
}

fn wait(hal: &mut Hal, context: Context, timeout: i32, all: Fences) -> Result<i32, Fault> {
    fences::wait(hal, context, (timeout, ignored()), all)
}

fn create_fence<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    (device, _): (DeviceRef<'s>, Hint32),
) -> Result<Owned<'s, Fence<'s>>, Fault> {
    fences::create(hal, context, (device, ignored()))
}

fn join<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    all: Fences<'s>,
) -> Result<Option<Owned<'s, Fence<'s>>>, Fault> {
    fences::join(hal, context, ignored(), all)
}
