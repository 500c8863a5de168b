//! Running without the interpreter's lock, in slices between which signals are seen.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use yuree_core::Error;

use crate::errors::exception;

/// A few milliseconds of work.
const SLICE: u64 = 1 << 22;
/// Taking the lock to look for signals may wait for another thread's turn, so it is done seldom.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

thread_local! {
    static IS_IN_HANDLER: Cell<bool> = const { Cell::new(false) };
}

/// Whether this is a signal handler that has interrupted a call.
pub fn is_in_handler() -> bool {
    IS_IN_HANDLER.get()
}

/// Runs `work` while other threads run Python. It must use no Python object.
pub fn detached<T>(py: Python<'_>, work: impl FnOnce() -> T) -> T {
    struct OnThisThread<T>(T);
    // SAFETY: `detach` runs its closure on this thread, and asks for `Send` only to keep Python's
    // objects out of it.
    unsafe impl<T> Send for OnThisThread<T> {}

    let work = OnThisThread(work);
    py.detach(move || OnThisThread({ work }.0())).0
}

/// Deals out one call's fuel.
pub struct Budget {
    left: u64,
    /// When signals were last looked for. Short calls never read the clock.
    checked: Option<Instant>,
}

impl Budget {
    pub fn new(fuel: Option<u64>) -> Self {
        Self { left: fuel.unwrap_or(u64::MAX), checked: None }
    }

    pub fn slice(&self) -> u64 {
        self.left.min(SLICE)
    }

    /// Pays for a slice that paused with `unspent` fuel, and says whether the call may go on.
    pub fn pay(&mut self, unspent: u64) -> PyResult<()> {
        self.left -= self.slice() - unspent;
        if self.left == 0 {
            return Err(exception(Error::OutOfFuel));
        }
        if self.checked.get_or_insert_with(Instant::now).elapsed() < SIGNAL_INTERVAL {
            return Ok(());
        }
        let was_in_handler = IS_IN_HANDLER.replace(true);
        let outcome = Python::attach(|py| py.check_signals());
        IS_IN_HANDLER.set(was_in_handler);
        self.checked = None;
        outcome
    }
}
