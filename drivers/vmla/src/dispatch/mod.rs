//! Runs a dispatch: as layers where it can, and else one workgroup at a time in the interpreter.

mod fiber;
#[cfg(feature = "lifted")]
mod fill;
mod interpreted;
#[cfg(feature = "lifted")]
mod layers;
#[cfg(feature = "lifted")]
mod nests;
#[cfg(feature = "lifted")]
mod progress;
#[cfg(feature = "lifted")]
mod worth;

use core::task::Poll;

use yuree_core::Fault;
#[cfg(feature = "lifted")]
use yuree_core::hal::Command;
use yuree_core::hal::{Dispatch, Submission};
use yuree_core::memory::Handle;
use yuree_core::vm::{Breakpoints, Fiber};

#[cfg(feature = "lifted")]
use fill::Fill;
#[cfg(feature = "lifted")]
pub use interpreted::advance;
#[cfg(feature = "lifted")]
pub(crate) use layers::call_of;
#[cfg(feature = "lifted")]
pub(crate) use progress::Progress;

use crate::device::Vmla;
use crate::executable::Executable;
use crate::microkernels::Microkernels;
use crate::observer::Work;

#[inline]
pub(crate) fn submit(device: &mut Vmla<'_>, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
    cfg_select! {
        feature = "lifted" => submit_holding_fills(device, submission),
        _ => submission.run_on_host(|dispatch| run(device, dispatch)),
    }
}

/// Runs fills and dispatches, and leaves the rest to the host from the first other command on.
#[cfg(feature = "lifted")]
fn submit_holding_fills(
    device: &mut Vmla<'_>,
    submission: Submission<'_>,
) -> Result<Poll<()>, Fault> {
    let (fuel, mut held) = (submission.store().fuel(), None);
    // A fill that might have to pause is not held.
    while !cfg!(bare) && fuel.is_unlimited() {
        match submission.command()? {
            Some(Command::Fill { target, pattern, size }) => {
                Fill::finish(&mut held)?;
                let target = target.writable_span()?;
                fuel.spend_on_bytes(target.len());
                held = Some(Fill { target, pattern, size });
            }
            Some(Command::Dispatch(dispatch)) => {
                let progress = run(device, dispatch, &mut held);
                Fill::finish(&mut held)?;
                if progress?.is_pending() {
                    return Ok(Poll::Pending);
                }
            }
            _ => break,
        }
        submission.advance();
        fuel.spend(1);
    }
    Fill::finish(&mut held)?;
    submission.run_on_host(|dispatch| run(device, dispatch, &mut None))
}

/// A fill that is `held` is done before the dispatch touches its buffers.
fn run<'s>(
    device: &mut Vmla<'_>,
    dispatch: Dispatch<'s>,
    #[cfg(feature = "lifted")] held: &mut Option<Fill<'s>>,
) -> Result<Poll<()>, Fault> {
    let executable = Executable::assume(dispatch.executable()?);
    if !executable.is_initialised()
        && initialise(device, executable, Fiber(dispatch.state()))?.is_pending()
    {
        return Ok(Poll::Pending);
    }
    if let (None, Some(observer)) = (dispatch.state().get(), &mut device.observer) {
        observer.started();
    }
    let progress = match executable.lifts() {
        #[cfg(feature = "lifted")]
        true => layers::run(device, executable, dispatch, held)?,
        _ => {
            #[cfg(feature = "lifted")]
            Fill::finish(held)?;
            interpreted::run(device, executable, dispatch, ([0; 3], Work::default()))?
        }
    };
    if let (Poll::Ready(work), Some(observer)) = (progress, &mut device.observer) {
        let name = executable.instance()?.module().export(dispatch.kernel()).map(|it| it.name());
        observer.finished(name.unwrap_or_default(), work);
    }
    Ok(progress.map(drop))
}

/// The initialisers run with the first dispatch, not at load, since a dispatch can pause.
#[cold]
pub(crate) fn initialise<'s>(
    device: &Vmla<'_>,
    executable: Executable<'s>,
    fiber: Fiber<'s>,
) -> Result<Poll<()>, Fault> {
    loop {
        if fiber.frame().is_none() {
            let Some(frame) = executable.next_initialiser()? else { return Ok(Poll::Ready(())) };
            fiber.start(frame);
        }
        if fiber
            .run(&mut [&mut Microkernels::new(device.vectors)], &mut Breakpoints::default())?
            .is_pending()
        {
            return Ok(Poll::Pending);
        }
        fiber.0.clear();
        executable.finish_initialiser();
    }
}
