//! Tests modules at every alignment, on processors that fault on a misaligned access.

#![no_std]
#![no_main]

use core::hint::black_box;

use firmware::{board, multiply};
use yuree_core::{Error, Runtime, StaticArena, Value};
use yuree_vmla::Vmla;

static ARENA: StaticArena<{ 3 * 1024 }> = StaticArena::new();
static COPY: StaticArena<{ multiply::MODULE.len() + 8 }> = StaticArena::new();
static SCALARS: &[u8] = include_bytes!("../../fixtures/scalars.vmfb");

type Check = fn(&mut Runtime<'_>) -> Result<bool, Error>;

#[board::entry]
fn main() -> ! {
    board::run(works_anywhere)
}

fn works_anywhere() -> Result<bool, Error> {
    let (arena, copy) = (ARENA.take().unwrap_or_default(), COPY.take().unwrap_or_default());
    let checks: [(_, Check); 2] =
        [(SCALARS, scalars_are_right), (multiply::MODULE, multiply::is_right)];
    for offset in 0..8 {
        for (module, is_right) in checks {
            let copy = &mut copy[offset..][..module.len()];
            copy.copy_from_slice(module);
            let mut device = Vmla::new();
            let mut runtime = Runtime::new(arena, &mut device);
            runtime.load(black_box(copy))?;
            if !is_right(&mut runtime)? {
                return Ok(false);
            }
            if offset == 7 {
                board::log_arena(&mut runtime);
            }
        }
    }
    Ok(true)
}

fn scalars_are_right(runtime: &mut Runtime<'_>) -> Result<bool, Error> {
    let largest = f32::from_bits(0x4F7F_FFFF);
    let converted = runtime.call("to_unsigned", &[largest.into()])?.get(0)?;
    let converts = matches!(converted, Value::I32(bits) if bits as u32 == 0xFFFF_FF00);
    let flipped = runtime.call("flip", &[0i64.into()])?.get(0)?;
    Ok(converts && matches!(flipped, Value::I64(0x0123_4567_89AB_CDEF)))
}
