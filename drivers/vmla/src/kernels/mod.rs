//! Runs checked layers. This folder knows nothing of bytecode.
//!
//! A kernel cuts a layer into tasks, each of which finishes some outputs. How it does so depends on
//! neither the fuel nor the threads, and all that a paused layer keeps is the number of tasks done.

/// A loop of up to six steps whose arrays stay in registers even in a build for size. A longer one
/// lists its steps after its body.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {{
        const { assert!($count <= 6) };
        unrolled!($index in $count => $body, 0 1 2 3 4 5);
    }};
    ($index:ident in $count:expr => $body:expr, $($step:literal)*) => {$(
        if const { $step < $count } {
            let $index: usize = const { $step % $count };
            $body;
        }
    )*};
}

pub mod bytewise;
pub mod compact;
mod contraction;
pub mod convolution;
mod machine;
mod moves;
mod offsets;
mod panels;
mod pass;
mod scalars;
mod simd;
mod strips;
mod tasks;
mod tile;

use core::task::Poll;

pub use contraction::Packed;
#[cfg(feature = "lifted")]
pub use contraction::Packing;
pub use machine::{Halt, Machine, Progress};
use pass::Pass;
pub use simd::InstructionSet;
use strips::Mode;
#[cfg(feature = "lifted")]
pub use strips::is_slow;
use tasks::{Kernel, Pace};

use crate::layer::{Checked, Kind};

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
                Kind::Contraction if mode == Mode::Run && instructions.is_firmware() => {
                    run(&panels::Walk::new(pass))
                }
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
