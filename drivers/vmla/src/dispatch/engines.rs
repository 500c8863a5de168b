//! Runs one workgroup, passing it between the two engines.

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::vm::{Breakpoints, Fiber, Stop};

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
    use crate::lift::{Outcome, Plans};
    let plans = executable.plans();
    loop {
        if let (1, Some(plans), Some(frame)) = (state.is_at_nest, plans, fiber.frame()) {
            let work = &mut state.work;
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
        }
        let breakpoints = plans.map(Plans::breakpoints).unwrap_or_default();
        match interpret(fiber, breakpoints, vectors, &mut state.work)? {
            Stop::Returned => return Ok(Poll::Ready(())),
            Stop::Paused => return Ok(Poll::Pending),
            Stop::Breakpoint => state.is_at_nest = 1,
        }
    }
}

#[cfg(not(feature = "lifted"))]
pub(super) fn run_fiber<'s>(
    fiber: Fiber<'s>,
    _: Executable<'s>,
    vectors: Vectors,
    state: &mut State,
) -> Result<Poll<()>, Fault> {
    let stop = interpret(fiber, Breakpoints::default(), vectors, &mut state.work)?;
    Ok(if stop == Stop::Returned { Poll::Ready(()) } else { Poll::Pending })
}

fn interpret(
    fiber: Fiber<'_>,
    mut breakpoints: Breakpoints<'_>,
    vectors: Vectors,
    work: &mut Work,
) -> Result<Stop, Fault> {
    let mut microkernels = Microkernels::new(vectors);
    let stop = fiber.run(&mut [&mut microkernels], &mut breakpoints);
    work.interpreted_branches += breakpoints.loop_iterations;
    if cfg!(feature = "microkernels") {
        work.microkernel_calls += microkernels.calls;
        work.multiply_adds = work.multiply_adds.saturating_add(microkernels.multiply_adds);
    }
    stop
}
