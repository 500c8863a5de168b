//! Runs a fiber with the microkernels for its imports, and counts its work.

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::vm::{Breakpoints, Fiber};

use crate::microkernels::Microkernels;
use crate::observer::Work;
use crate::options::Vectors;

pub fn interpret(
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
