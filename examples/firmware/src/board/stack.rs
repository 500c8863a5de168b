//! Measuring the stack by painting it.

const PAINT: u32 = 0xC5AC_CE55;

// The linker script puts the stack between these, above all statics.
unsafe extern "C" {
    static mut __sheap: u32;
    static mut _stack_start: u32;
}

#[inline(never)]
pub fn paint() {
    let in_this_frame = 0u8;
    let end = (&raw const in_this_frame).addr() - 256;
    let mut word = &raw mut __sheap;
    while word.addr() < end {
        // SAFETY: there is no heap, and this function's frame is smaller than the margin above.
        unsafe { word.write_volatile(PAINT) };
        word = word.wrapping_add(1);
    }
}

/// The most bytes of stack that were in use since [`paint`].
pub fn peak() -> usize {
    let mut word = &raw const __sheap;
    // SAFETY: this reads RAM, and stops at the latest in the frames that are in use.
    while unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    (&raw const _stack_start).addr() - word.addr()
}
