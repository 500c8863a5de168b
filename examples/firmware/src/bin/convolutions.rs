//! Tries this processor's convolution kernels on generated layers.

#![no_std]
#![no_main]

use firmware::board;
use yuree_convolutions::{Case, MOST_BYTES};
use yuree_core::StaticArena;
use yuree_vmla::{Model, ModelError};

const CASES: u64 = 1500;
static ARENA: StaticArena<{ 2 * MOST_BYTES + 4 }> = StaticArena::new();

#[board::entry]
fn main() -> ! {
    board::run(all_are_right)
}

fn all_are_right() -> Result<bool, ModelError> {
    let (arena, file) = ARENA.take().unwrap_or_default().split_at_mut(MOST_BYTES);
    for seed in 0..CASES {
        // Kernels have other loops for a program that is not aligned.
        let (offset, fuel) =
            [(0, u64::MAX), (0, 1), (1, 1), (2, u64::MAX), (0, u64::MAX)][seed as usize % 5];
        let case = Case::new(seed);
        if !case.is_right(&mut Model::new(case.program(&mut file[offset..]), arena)?, fuel)? {
            defmt::error!("case {=u64} is wrong", seed);
            return Ok(false);
        }
    }
    defmt::info!("{=u64} cases are right", CASES);
    Ok(true)
}
