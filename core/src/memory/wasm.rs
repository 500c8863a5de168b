//! An arena at the end of a WebAssembly instance's memory, which grows as the arena fills.

use core::arch::wasm32::{memory_grow, memory_size};

const PAGE_BYTES: usize = 64 << 10;

/// Grows the memory to hold all addresses below `end`, and says whether it does.
pub(super) fn reach(end: usize) -> bool {
    let missing = end.div_ceil(PAGE_BYTES).saturating_sub(memory_size::<0>());
    missing == 0 || memory_grow::<0>(missing) != usize::MAX
}
