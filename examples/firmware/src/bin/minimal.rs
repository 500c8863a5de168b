//! The least that runs a module: verifier, VM, HAL and the reference engine.

#![no_std]
#![no_main]

use core::hint::black_box;

use firmware::{board, multiply};
use yuree_core::{Error, Runtime, StaticArena};
use yuree_vmla::Vmla;

static ARENA: StaticArena<{ 6 * 1024 }> = StaticArena::new();

#[board::entry]
fn main() -> ! {
    board::run(multiplies)
}

fn multiplies() -> Result<bool, Error> {
    let mut device = Vmla::new();
    let mut runtime = Runtime::new(ARENA.take().unwrap_or_default(), &mut device);
    // The compiler may not look into the module, so that the size is one that runs any other.
    runtime.load(black_box(multiply::MODULE))?;
    let is_right = multiply::is_right(&mut runtime)?;
    board::log_arena(&mut runtime);
    Ok(is_right)
}
