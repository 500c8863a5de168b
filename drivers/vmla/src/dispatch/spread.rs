//! Runs the workgroups of a dispatch side by side.

#![allow(unsafe_code)]

use yuree_core::hal::Dispatch;
use yuree_core::memory::{Handle, Kind, Store};
use yuree_core::{Fault, Tasks};

use super::{Run, State, run_fiber};
use crate::executable::{Executable, Kernel};
use crate::{Vmla, Work};

/// Runs all the workgroups that are left on the device's workers, and says whether it did.
pub(super) fn finish<'s>(
    run: Run<'s>,
    device: &Vmla<'_>,
    dispatch: Dispatch<'s>,
    state: &mut State,
) -> Result<bool, Fault> {
    let Some(workers) = device.workers else { return Ok(false) };
    let (store, [width, height, depth]) = (run.0.store(), state.counts);
    let Some(total) = width.checked_mul(height).and_then(|plane| plane.checked_mul(depth)) else {
        return Ok(false);
    };
    let first = state.workgroup[0] + width * (state.workgroup[1] + height * state.workgroup[2]);
    if first > 1 {
        return Ok(false);
    }
    let executable = Executable::assume(dispatch.executable()?);
    #[cfg(feature = "lifted")]
    if first == 0
        && !state.stages.is_abandoned()
        && executable.plans().is_some_and(|it| it.may_span_grid(state.function))
    {
        return Ok(false);
    }
    let (instance, entry) = (executable.instance()?, executable.kernel(dispatch.kernel())?);
    let Kernel { mut cost, .. } = entry.get();
    let is_shared = workers.would_share(total - first, &mut cost);
    entry.set(Kernel { cost, ..entry.get() });
    if !is_shared || instance.has_state() || !store.can_spread(workers) {
        return Ok(false);
    }
    // A worker cannot copy a read-only input that it writes. Regular kernels all write the same
    // bindings, so one workgroup on this thread makes any copy that is needed.
    let mut buffers = dispatch.bindings().flatten().map(|binding| binding.parts().0);
    let is_regular = first == 1 && state.work.interpreted_branches == 0;
    if !is_regular && buffers.any(|buffer| buffer.is_read_only_input()) {
        return Ok(false);
    }

    // Workgroup 0 must not go on to do the work of the others.
    #[cfg(feature = "lifted")]
    state.stages.abandon();
    let (kernel, vectors, template) = (entry.get(), device.vectors, *state);
    let job = |worker: &Store<'_>, tasks: Tasks<'_>| {
        let mut bindings = dispatch.bindings().map(|binding| {
            let (buffer, offset, length) = binding?.parts();
            buffer.adopt(worker)?.share(Kind::BUFFER, offset, length)
        });
        let run = Run::new(worker, kernel, dispatch.constants(), &mut bindings)?;
        let (instance, mut state) =
            (instance.adopt(worker)?, State { work: Work::default(), ..template });
        let constants = Some(dispatch.constants());
        for index in tasks.map(|task| first + task) {
            state.workgroup = [index % width, index / width % height, index / width / height];
            run.fiber().start(run.workgroup(*instance, &state)?);
            while run_fiber(run.fiber(), executable, constants, vectors, &mut state)?.is_pending() {
            }
        }
        Ok(state.work)
    };
    // SAFETY: the job makes and changes objects only in its worker's store. Of this one's, it reads
    // the dispatch, the instance and the plans.
    unsafe {
        store.spread(workers, (total - first, &mut cost), &job, &mut |work| state.work += work)
    }?;
    entry.set(Kernel { cost, ..kernel });
    Ok(true)
}
