//! Shares one runtime between the main loop and an interrupt handler, through a static.

#![no_std]
#![no_main]

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use cortex_m::peripheral::SCB;
use cortex_m_rt::exception;
use firmware::{board, multiply};
use spin::{Mutex, MutexGuard};
use yuree_core::{Error, Runtime, StaticArena};
use yuree_vmla::Vmla;

static ARENA: StaticArena<{ 6 * 1024 }> = StaticArena::new();
static DEVICE: Mutex<Vmla> = Mutex::new(Vmla::new());
static RUNTIME: Mutex<Option<Runtime>> = Mutex::new(None);

static ANSWERED: AtomicU32 = AtomicU32::new(0);
static TURNED_AWAY: AtomicU32 = AtomicU32::new(0);

#[board::entry]
fn main() -> ! {
    board::run(takes_turns)
}

fn takes_turns() -> Result<bool, Error> {
    let device = MutexGuard::leak(DEVICE.lock());
    let mut guard = RUNTIME.lock();
    let runtime = guard.insert(Runtime::new(ARENA.take().unwrap_or_default(), device));
    runtime.load(multiply::MODULE)?;

    interrupt();
    let is_right = multiply::is_right(runtime)?;
    board::log_arena(runtime);
    drop(guard);
    interrupt();

    let (answered, turned_away) = (ANSWERED.load(Relaxed), TURNED_AWAY.load(Relaxed));
    defmt::info!(
        "the handler ran {=u32} call, and found the lock held {=u32} time",
        answered,
        turned_away
    );
    Ok(is_right && (answered, turned_away) == (1, 1))
}

fn interrupt() {
    SCB::set_pendsv();
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
}

#[exception]
fn PendSV() {
    let count = |counter: &AtomicU32| counter.store(counter.load(Relaxed) + 1, Relaxed);
    // A handler must never wait for the lock: the code that holds it cannot run until this returns.
    let Some(mut runtime) = RUNTIME.try_lock() else { return count(&TURNED_AWAY) };
    if runtime.as_mut().is_some_and(|runtime| matches!(multiply::is_right(runtime), Ok(true))) {
        count(&ANSWERED);
    }
}
