//! Work on a device's queue.
//!
//! Each operation finishes inside its import, pausing there when the fuel runs out, and then
//! signals its fence. So its own wait fence must already be signalled, as on upstream's
//! `local-sync`.

use core::task::Poll;

use super::buffers::NewBuffer;
use super::{Hal, Hint32, Hint64};
use crate::Fault;
use crate::hal::{BufferRange, CommandBuffer, DeviceRef, Fence, FenceState, HalBuffer, Submission};
use crate::memory::{Buffer, Handle, Owned};
use crate::vm::native::{Context, Repeated};

/// IREE's status code for a fence whose work failed.
const ABORTED: u8 = 10;

/// A device, a queue affinity, a fence to wait for and a fence to signal.
pub type Queue<'s> = (DeviceRef<'s>, Hint64, Option<Fence<'s>>, Option<Fence<'s>>);
pub type Progress = Result<Poll<()>, Fault>;
type NewSubmission<'s> = Result<Owned<'s, Submission<'s>>, Fault>;

pub fn alloca<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    _: (Hint64, Hint32, Hint32),
    (length, _): (u64, Hint64),
) -> NewBuffer<'s> {
    let buffer = hal.allocate(context.store(), queue.0.index(), length)?;
    pass_on(queue)?;
    Ok(buffer)
}

/// The memory itself goes back when the last ref to it does.
pub fn dealloca(
    _: &mut Hal,
    _: Context,
    queue: Queue,
    _: (HalBuffer, Hint64),
) -> Result<(), Fault> {
    pass_on(queue)
}

pub fn barrier(_: &mut Hal, _: Context, queue: Queue, _: Hint64) -> Result<(), Fault> {
    pass_on(queue)
}

pub fn flush(_: &mut Hal, _: Context, _: (DeviceRef, Hint64)) -> Result<(), Fault> {
    Ok(())
}

pub fn fill<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    (target, offset, length): (HalBuffer<'s>, u64, u64),
    (pattern, size, _): (u64, u32, Hint64),
) -> Progress {
    let target = target.range(offset, length)?.into();
    submit(hal, context, queue, &mut || one_command(queue.0, |it| it.fill(target, pattern, size)))
}

/// Copies between any two of a device buffer, a `vm.buffer` and a file.
pub fn transfer<'s, Source: Handle<'s>, Target: Handle<'s>>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    (source, source_offset): (Source, u64),
    (target, target_offset): (Target, u64),
    (length, _): (u64, Hint64),
) -> Progress {
    let range = |object, offset| BufferRange::whole(Buffer::assume(object)).part(offset, length);
    let source = range(source.object(), source_offset)?;
    copy(hal, context, queue, source, range(target.object(), target_offset)?)
}

fn copy<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    source: BufferRange<'s>,
    target: BufferRange<'s>,
) -> Progress {
    let record = |commands: CommandBuffer<'s>| commands.copy(source.into(), target.into());
    submit(hal, context, queue, &mut || one_command(queue.0, record))
}

pub fn execute<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    (commands, _): (CommandBuffer<'s>, Hint64),
) -> Progress {
    submit(hal, context, queue, &mut || without_table(queue.0, commands))
}

pub fn execute_indirect<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    (commands, _): (CommandBuffer<'s>, Hint64),
    table: Repeated<'s, (Option<HalBuffer<'s>>, u64, u64)>,
) -> Progress {
    let mut table = table.map(|entry| {
        let (buffer, offset, length) = entry?;
        buffer.map(|buffer| buffer.range(offset, length)).transpose()
    });
    submit(hal, context, queue, &mut || Submission::new(queue.0, commands, &mut table))
}

pub fn one_command<'s>(
    device: DeviceRef<'s>,
    record: impl FnOnce(CommandBuffer<'s>) -> Result<(), Fault>,
) -> NewSubmission<'s> {
    let commands = CommandBuffer::new(device, 0)?;
    record(*commands)?;
    commands.finalise()?;
    without_table(device, *commands)
}

fn without_table<'s>(device: DeviceRef<'s>, commands: CommandBuffer<'s>) -> NewSubmission<'s> {
    Submission::new(device, commands, &mut core::iter::empty())
}

/// Starts the submission that `prepare` makes, or goes on with the one that paused here.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn submit<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    queue: Queue<'s>,
    prepare: &mut dyn FnMut() -> NewSubmission<'s>,
) -> Progress {
    let (device, _, wait, signal) = queue;
    let suspended = context.suspended();
    if suspended.get().is_none() {
        if Fence::state(wait) != FenceState::Signalled {
            return pass_on(queue).map(Poll::Ready);
        }
        suspended.put(Some(prepare()?));
    }
    let progress = hal.device(device.index())?.submit(suspended.require()?);
    match progress {
        Ok(Poll::Pending) => {}
        Ok(Poll::Ready(())) => Fence::resolve(signal, FenceState::Signalled),
        Err(_) => Fence::resolve(signal, FenceState::Failed(ABORTED)),
    }
    progress
}

/// Gives the signal fence the state of the wait fence.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn pass_on((_, _, wait, signal): Queue<'_>) -> Result<(), Fault> {
    let state = Fence::state(wait);
    if state == FenceState::Pending {
        return Err(Fault::Deadlock);
    }
    Fence::resolve(signal, state);
    Ok(())
}
