//! Making, signalling and waiting for fences.

use super::{Hal, Hint64};
use crate::Fault;
use crate::hal::{DeviceRef, Fence, FenceState};
use crate::memory::Owned;
use crate::vm::native::{Context, Repeated};

// IREE's status codes.
const OK: i32 = 0;
const DEADLINE_EXCEEDED: i32 = 4;
const DEFERRED: i32 = 17;
const STATUS_MASK: i32 = 0x1F;
const UNKNOWN: u8 = 2;
const NO_TIMEOUT: i32 = -1;

pub(super) type Fences<'s> = Repeated<'s, Option<Fence<'s>>>;

#[inline]
pub(super) fn create<'s>(
    _: &mut Hal,
    _: Context<'s>,
    (device, _): (DeviceRef<'s>, Hint64),
) -> Result<Owned<'s, Fence<'s>>, Fault> {
    device.fence()
}

pub(super) fn join<'s>(
    _: &mut Hal,
    context: Context<'s>,
    _: Hint64,
    fences: Fences<'s>,
) -> Result<Option<Owned<'s, Fence<'s>>>, Fault> {
    Fence::join(context.store(), fences)
}

pub(super) fn query(_: &mut Hal, _: Context, fence: Option<Fence>) -> Result<i32, Fault> {
    Ok(status(Fence::state(fence), DEFERRED))
}

pub(super) fn signal(_: &mut Hal, _: Context, fence: Option<Fence>) -> Result<(), Fault> {
    Fence::resolve(fence, FenceState::Signalled);
    Ok(())
}

pub(super) fn fail(_: &mut Hal, _: Context, fence: Option<Fence>, code: i32) -> Result<(), Fault> {
    let code = (code & STATUS_MASK) as u8;
    Fence::resolve(fence, FenceState::Failed(if code == 0 { UNKNOWN } else { code }));
    Ok(())
}

/// Queues take on their work before they return, so a fence that is still pending stays so.
pub(super) fn wait(
    hal: &mut Hal,
    context: Context,
    (timeout, _): (i32, Hint64),
    fences: Fences,
) -> Result<i32, Fault> {
    let mut state = FenceState::Signalled;
    for fence in fences {
        state = state.and(Fence::state(fence?));
    }
    if state == FenceState::Pending && timeout == NO_TIMEOUT {
        return Err(Fault::Deadlock);
    }
    hal.wait_for_devices(context.store())?;
    Ok(status(state, DEADLINE_EXCEEDED))
}

fn status(state: FenceState, if_pending: i32) -> i32 {
    match state {
        FenceState::Pending => if_pending,
        FenceState::Signalled => OK,
        FenceState::Failed(code) => code.into(),
    }
}
