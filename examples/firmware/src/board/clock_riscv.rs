//! Time from the instruction counter. Under `qemu -icount shift=0`, a nanosecond is one instruction.

use riscv::register::minstret;

/// The counter runs from reset.
pub fn start() {}

pub fn nanoseconds() -> u64 {
    minstret::read64()
}
