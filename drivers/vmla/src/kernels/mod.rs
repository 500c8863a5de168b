//! Runs checked layers. This folder knows nothing of bytecode.
//!
//! A kernel cuts a layer into tasks, each of which finishes some outputs. How it does so depends on
//! neither the fuel nor the threads, and all that a paused layer keeps is the number of tasks done.

pub mod bytewise;
pub mod compact;
mod contraction;
pub mod convolution;
mod moves;
mod pass;
mod simd;
mod strips;
mod tasks;
mod tile;

use core::task::Poll;

use yuree_core::{Fault, Fuel};

pub use contraction::Packed;
#[cfg(feature = "lifted")]
pub use contraction::Packing;
pub use simd::InstructionSet;
#[cfg(feature = "lifted")]
pub use strips::is_slow;

use crate::layer::{Checked, Kind};
use pass::Pass;
use strips::Mode;
use tasks::{Kernel, Pace};

/// What layers run with.
#[derive(Clone, Copy)]
pub struct Machine<'m> {
    pub instructions: InstructionSet,
    pub fuel: &'m Fuel,
    #[cfg(feature = "threads")]
    pub workers: Option<&'m dyn yuree_core::Workers>,
}

/// Why a layer stopped for good.
#[derive(Clone, Copy)]
pub enum Halt {
    /// Its rehearsal failed, so nothing has been written.
    Refused,
    Fault(Fault),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// How far a layer has got.
pub struct Progress<'p> {
    /// Zero at the start, and kept while the layer is paused.
    pub tasks_done: &'p mut u64,
    /// What [`Workers::spread`](yuree_core::Workers::spread) remembers of the layer's tasks.
    #[cfg_attr(not(feature = "threads"), allow(dead_code))]
    pub cost: &'p mut u32,
}

/// Runs a layer as far as the fuel allows. `packed` must be the same each time that it is resumed.
pub fn run(
    checked: &Checked<'_>,
    packed: &Packed<'_>,
    machine: &Machine<'_>,
    progress: Progress<'_>,
) -> Result<Poll<()>, Halt> {
    let (kind, verdict) = (checked.layer().header.kind, checked.verdict());
    let (instructions, mut pace) = (machine.instructions, Pace::new(machine, progress, verdict));
    let modes: &[Mode] =
        if verdict.needs_rehearsal { &[Mode::Rehearse, Mode::Run] } else { &[Mode::Run] };
    let passes = Pass::count(checked.layer().header);
    for &mode in modes {
        let mut run_pass = |number: u64| {
            let pass = &Pass::new(checked, number, instructions);
            let mut run = |kernel: &dyn Kernel| pace.run(kernel, passes - number);
            match kind {
                Kind::Fill | Kind::Copy => run(&moves::Move::new(pass)),
                Kind::Contraction if mode == Mode::Run => {
                    contraction::with_kernel(pass, packed, run)
                }
                // An index that comes from a sum is not known until the layer runs.
                Kind::Contraction => Err(Halt::Refused),
                _ => run(&strips::Walk::new(pass, mode)),
            }
        };
        let mut number = 0;
        while number < passes {
            match run_pass(number) {
                Ok(Some(done)) => number += done,
                Ok(None) => return Ok(Poll::Pending),
                Err(_) if mode == Mode::Rehearse => return Err(Halt::Refused),
                Err(halt) => return Err(halt),
            }
        }
    }
    Ok(Poll::Ready(()))
}
