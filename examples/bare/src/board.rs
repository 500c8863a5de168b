//! What a board's support crates would supply. Here the C library starts and stops the program.

use core::ffi::c_int;
use core::fmt::{self, Write};
use core::panic::PanicInfo;

#[link(name = "c")]
unsafe extern "C" {
    safe fn putchar(byte: c_int) -> c_int;
    safe fn exit(status: c_int) -> !;
}

// SAFETY: `#![no_main]` leaves this name to us.
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    match crate::classifies_the_sample() {
        Ok(true) => finish(0, "the sample was classified with no allocator"),
        Ok(false) => finish(1, "the answer is wrong"),
        Err(error) => finish(1, error),
    }
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    finish(1, info)
}

/// The host's prebuilt `core` names this, although nothing unwinds.
// SAFETY: only `std` defines this name, and it is not linked.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

fn finish(status: c_int, message: impl fmt::Display) -> ! {
    // Writing to the console cannot fail.
    let _ = writeln!(Console, "bare: {message}");
    exit(status)
}

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            putchar(byte.into());
        }
        Ok(())
    }
}
