//! Runs one workgroup, passing it between the two engines.

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::memory::Span;
use yuree_core::vm::{Breakpoints, Fiber};

use super::State;
use crate::executable::Executable;
use crate::microkernels::Microkernels;
use crate::{Vectors, Work};

/// Interprets up to each loop nest that has a plan, and gives the nest to the lifted engine.
///
/// It only reads `executable`, which may belong to another thread's store. A workgroup gets the
/// dispatch's `constants`. The first may do the work of others, and `state` then moves past them.
#[cfg(feature = "lifted")]
pub(super) fn run_fiber<'s>(
    fiber: Fiber<'s>,
    executable: Executable<'s>,
    constants: Option<Span<'s>>,
    vectors: Vectors,
    state: &mut State,
) -> Result<Poll<()>, Fault> {
    use crate::lift::{Launch, Outcome};
    let Some(plans) = executable.plans() else {
        return interpret(fiber, Breakpoints::default(), vectors, &mut state.work);
    };
    let stages = core::cell::Cell::from_mut(&mut state.stages);
    let launch =
        constants.map(|constants| Launch::new([state.workgroup, state.counts], constants, stages));
    let (was_at_nest, mut interpreted, mut done) = (state.is_at_nest != 0, Work::default(), None);
    let mut run_nest = || {
        let (frame, work) = (fiber.frame().ok_or(Fault::WrongState)?, &mut state.work);
        let launch = launch.filter(|_| frame.function() == state.function);
        state.is_at_nest = 1;
        match plans.run(frame, launch, vectors, &mut state.refusals)? {
            Outcome::Paused => return Ok(Poll::Pending),
            Outcome::Done { multiply_adds, covered } => {
                work.lifted_nests += 1;
                work.multiply_adds = work.multiply_adds.saturating_add(multiply_adds);
                done = covered.map(Workgroups::Done);
            }
            Outcome::Refused => work.refused_nests += 1,
            Outcome::Abandoned => done = Some(Workgroups::Abandoned),
            Outcome::NoPlan => {}
        }
        (state.is_at_nest, state.refusals) = (0, 0);
        // Nothing is left for the interpreter after a nest that spans workgroups.
        Ok(if done.is_some() { Poll::Pending } else { Poll::Ready(()) })
    };
    let mut progress = if was_at_nest { run_nest()? } else { Poll::Ready(()) };
    if progress.is_ready() {
        let mut breakpoints = plans.breakpoints();
        breakpoints.handler = Some(&mut run_nest);
        progress = interpret(fiber, breakpoints, vectors, &mut interpreted)?;
        state.work += interpreted;
    }
    match done {
        Some(Workgroups::Done(counts)) => state.workgroup = counts.map(|count| count - 1),
        Some(Workgroups::Abandoned) => {
            state.stages.abandon();
            state.must_start_again = 1;
        }
        None => return Ok(progress),
    }
    fiber.0.clear();
    Ok(Poll::Ready(()))
}

/// What became of a nest that spans workgroups.
#[cfg(feature = "lifted")]
enum Workgroups {
    Done([u32; 3]),
    Abandoned,
}

#[cfg(not(feature = "lifted"))]
pub(super) fn run_fiber<'s>(
    fiber: Fiber<'s>,
    _: Executable<'s>,
    _: Option<Span<'s>>,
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
