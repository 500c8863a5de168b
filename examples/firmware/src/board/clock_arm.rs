//! Time from SysTick. Under `qemu -icount shift=0`, a nanosecond is one instruction.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m_rt::exception;

/// The clock of the Cortex-M55, M33, M4 or M0 board.
const MEGAHERTZ: u64 = cfg_select! {
    feature = "helium" => 32,
    feature = "dsp" => 20,
    target_has_atomic = "8" => 25,
    _ => 16,
};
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
            let ticks = u64::from(periods) * u64::from(PERIOD) + u64::from(ticks);
            // In this order there is no long division to link.
            return ticks * (4000 / MEGAHERTZ) / 4;
        }
    }
}

#[exception]
fn SysTick() {
    PERIODS.store(PERIODS.load(Relaxed) + 1, Relaxed);
}
