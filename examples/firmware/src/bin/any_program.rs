//! Runs whichever program is in the flash slot, and checks it on the samples beside it.

#![no_std]
#![no_main]

use firmware::board::{self, clock, slots};
use yuree_core::StaticArena;
use yuree_vmla::{Model, ModelError};

/// The Cortex-M0 board has 16 KiB of RAM in all.
const ARENA_BYTES: usize = if cfg!(target_has_atomic = "8") { 192 << 10 } else { 12 << 10 };
static ARENA: StaticArena<ARENA_BYTES> = StaticArena::new();

/// On a Cortex-M4, a slice of this much takes under 100,000 instructions.
const FUEL: u64 = 2000;

#[board::entry]
fn main() -> ! {
    board::run(is_right)
}

fn is_right() -> Result<bool, ModelError> {
    clock::start();
    let mut model = Model::new(slots::program(), ARENA.take().unwrap_or_default())?;
    defmt::info!("load: {=u64} instructions", clock::nanoseconds());
    defmt::info!("arena: {=usize} bytes", model.program().arena_bytes());

    let mut is_right = true;
    for fuel in [u64::MAX, FUEL] {
        let (&calls, mut samples) = slots::samples().split_first().unwrap_or((&0, &[]));
        let mut next = |length| samples.split_off(..length).unwrap_or_default();
        let (mut total, mut longest) = (0, 0);
        model.reset();
        for _ in 0..calls {
            for index in 0..model.program().inputs().count() {
                let input = model.input_bytes_mut(index)?;
                input.copy_from_slice(next(input.len()));
            }
            (total, longest) = run(&mut model, fuel)?;
            for index in 0..model.program().outputs().count() {
                let result = model.output_bytes(index)?;
                is_right &= agrees(&model, index, result, next(result.len()));
            }
        }
        match fuel {
            FUEL => {
                defmt::info!("in slices: {=u32} instructions", total);
                defmt::info!("longest slice: {=u32} instructions", longest);
            }
            _ => defmt::info!("instructions: {=u32}", total),
        }
        is_right &= calls != 0;
    }
    Ok(is_right)
}

/// Gives the instructions of the whole call, and of its longest slice.
#[inline(always)]
fn run(model: &mut Model<'_>, fuel: u64) -> Result<(u32, u32), ModelError> {
    let (mut total, mut longest) = (0, 0);
    loop {
        let start = clock::nanoseconds();
        let progress = model.run_for(fuel)?;
        let slice = (clock::nanoseconds() - start) as u32;
        (total, longest) = (total + slice, slice.max(longest));
        if progress.is_ready() {
            return Ok((total, longest));
        }
    }
}

/// Integers must be exact. Floats may be summed in another order than the samples' were.
fn agrees(model: &Model<'_>, index: usize, result: &[u8], expected: &[u8]) -> bool {
    match model.output::<f32>(index) {
        Ok(floats) if cfg!(feature = "f32") => {
            let expected = expected.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it));
            floats
                .iter()
                .zip(expected)
                .all(|(it, right)| (it - right).abs() <= 1e-4 * (1.0 + right.abs()))
        }
        _ => result == expected,
    }
}
