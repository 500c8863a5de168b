//! Runs an int8 module that is chosen at build time, such as MLPerf Tiny's kws_int8, on one sample.

#![no_std]
#![no_main]

use firmware::sample::Sample;
use firmware::{board, include_sample};
use yuree_core::StaticArena;
use yuree_vmla::Vmla;

static ARENA: StaticArena<{ 128 * 1024 }> = StaticArena::new();
static SAMPLE: Sample = include_sample!();

#[board::entry]
fn main() -> ! {
    board::run(|| SAMPLE.is_right(ARENA.take().unwrap_or_default(), &mut Vmla::new()))
}
