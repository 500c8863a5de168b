//! Two streaming programs that each listen for one tone, and sounds to play them.

use yuree_core::include_module;

/// Each call takes so many samples.
pub const FRAME: usize = 8;
/// A tone fills a program's window after so many frames.
pub const WINDOW_FRAMES: usize = 4;

pub const LOW: &[u8] = include_module!("../fixtures/tone.low.vmla");
pub const HIGH: &[u8] = include_module!("../fixtures/tone.high.vmla");
/// The samples in one cycle of each one's tone.
pub const LOW_PERIOD: usize = 16;
pub const HIGH_PERIOD: usize = 4;

/// A square wave.
pub fn sample(time: usize, period: usize) -> i8 {
    if time % period < period / 2 { 100 } else { -100 }
}

/// A window full of the low tone gives 240,800, and three quarters of one 180,600.
pub fn is_heard(loudness: i32) -> bool {
    loudness > 200_000
}
