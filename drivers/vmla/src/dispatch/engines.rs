//! Runs one workgroup, passing it between the two engines.

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::vm::{Breakpoints, Fiber};

use super::State;
use crate::executable::Executable;
use crate::microkernels::Microkernels;
use crate::{Vectors, Work};

/// Interprets up to each loop nest that has a plan, and gives the nest to the lifted engine.
///
/// It only reads `executable`, which may belong to another thread's store.
#[cfg(feature = "lifted")]
pub(super) fn run_fiber<'s>(
    fiber: Fiber<'s>,
    executable: Executable<'s>,
    vectors: Vectors,
    state: &mut State,
) -> Result<Poll<()>, Fault> {
    use crate::lift::Outcome;
    let Some(plans) = executable.plans() else {
        return interpret(fiber, Breakpoints::default(), vectors, &mut state.work);
    };
    let (was_at_nest, mut interpreted) = (state.is_at_nest != 0, Work::default());
    let mut run_nest = || {
        let (frame, work) = (fiber.frame().ok_or(Fault::WrongState)?, &mut state.work);
        state.is_at_nest = 1;
        match plans.run(frame, vectors, &mut state.refusals)? {
            Outcome::Paused => return Ok(Poll::Pending),
            Outcome::Done { multiply_adds } => {
                work.lifted_nests += 1;
                work.multiply_adds = work.multiply_adds.saturating_add(multiply_adds);
            }
            Outcome::Refused => work.refused_nests += 1,
            Outcome::NoPlan => {}
        }
        (state.is_at_nest, state.refusals) = (0, 0);
        Ok(Poll::Ready(()))
    };
    if was_at_nest && run_nest()?.is_pending() {
        return Ok(Poll::Pending);
    }
    let mut breakpoints = plans.breakpoints();
    breakpoints.handler = Some(&mut run_nest);
    let progress = interpret(fiber, breakpoints, vectors, &mut interpreted);
    state.work += interpreted;
    progress
}

#[cfg(not(feature = "lifted"))]
pub(super) fn run_fiber<'s>(
    fiber: Fiber<'s>,
    _: Executable<'s>,
    vectors: Vectors,
    state: &mut State,
) -> Result<Poll<()>, Fault> {
    interpret(fiber, Breakpoints::default(), vectors, &mut state.work)
}

fn interpret(
    fiber: Fiber<'_>,
    mut breakpoints: Breakpoints<'_>,
    vectors: Vectors,
    work: &mut Work,
) -> Result<Poll<()>, Fault> {
    let mut microkernels = Microkernels::new(vectors);
    let progress = fiber.run(&mut [&mut microkernels], &mut breakpoints);
    work.interpreted_branches += breakpoints.loop_iterations;
    if cfg!(feature = "microkernels") {
        work.microkernel_calls += microkernels.calls;
        work.multiply_adds = work.multiply_adds.saturating_add(microkernels.multiply_adds);
    }
    progress
}
