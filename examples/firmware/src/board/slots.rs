//! Flash past the firmware, which holds a program and samples to try it on.

// The board's memory map has these.
unsafe extern "C" {
    static _program_slot: u8;
    static _sample_slot: u8;
    static _slots_end: u8;
}

/// A `.vmla` file, and whatever follows it.
pub fn program() -> &'static [u8] {
    between(&raw const _program_slot, &raw const _sample_slot)
}

/// A byte that counts calls, then the bytes of each call's inputs and of its right results.
pub fn samples() -> &'static [u8] {
    between(&raw const _sample_slot, &raw const _slots_end)
}

fn between(start: *const u8, end: *const u8) -> &'static [u8] {
    // SAFETY: all of a slot is mapped, and nothing writes it.
    unsafe { core::slice::from_raw_parts(start, end.addr() - start.addr()) }
}
