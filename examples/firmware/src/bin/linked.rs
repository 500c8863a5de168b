//! Runs kws_int8 on native kernels, which are linked into the firmware and run from flash.

#![no_std]
#![no_main]

use firmware::sample::Sample;
use firmware::{board, include_sample};
use yuree_core::StaticArena;
use yuree_cpu::{Cpu, Query, StaticLibraries, static_library};

static ARENA: StaticArena<{ 128 * 1024 }> = StaticArena::new();
static SAMPLE: Sample = include_sample!();
static LIBRARIES: [Query; 1] = [static_library!(module_linked_library_query)];

#[board::entry]
fn main() -> ! {
    board::run(|| {
        // SAFETY: the module and the kernels come from one run of this firmware's own build.
        let mut device = unsafe { Cpu::new(StaticLibraries::new(&LIBRARIES)) };
        SAMPLE.is_right(ARENA.take().unwrap_or_default(), &mut device)
    })
}
