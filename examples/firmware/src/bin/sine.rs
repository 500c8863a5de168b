//! Computes a sine with TensorFlow Lite Micro's hello_world_int8, in 16 KiB of RAM.

#![no_std]
#![no_main]

use firmware::sample::Sample;
use firmware::{board, include_sample};
use yuree_core::StaticArena;
use yuree_vmla::Vmla;

static ARENA: StaticArena<{ 7 * 1024 }> = StaticArena::new();
static SAMPLE: Sample = include_sample!();

#[board::entry]
fn main() -> ! {
    board::run(|| SAMPLE.is_right(ARENA.take().unwrap_or_default(), &mut Vmla::new()))
}
