//! Time from SysTick. Under `qemu -icount shift=0`, a nanosecond is one instruction.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m_rt::exception;

/// The Cortex-M4 board's clock, or the Cortex-M0 board's.
const MEGAHERTZ: u64 = if cfg!(target_has_atomic = "8") { 25 } else { 16 };
const PERIOD: u32 = 1 << 24;

static PERIODS: AtomicU32 = AtomicU32::new(0);

pub fn start() {
    let Some(cortex_m::Peripherals { SYST: mut timer, .. }) = cortex_m::Peripherals::take() else {
        return;
    };
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(PERIOD - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

/// The time since [`start`].
pub fn nanoseconds() -> u64 {
    loop {
        let periods = PERIODS.load(Relaxed);
        // The counter runs down, and interrupts as it reaches zero.
        let ticks = (PERIOD - SYST::get_current()) % PERIOD;
        if periods == PERIODS.load(Relaxed) {
            return (u64::from(periods) * u64::from(PERIOD) + u64::from(ticks)) * 1000 / MEGAHERTZ;
        }
    }
}

#[exception]
fn SysTick() {
    PERIODS.store(PERIODS.load(Relaxed) + 1, Relaxed);
}
