//! Holds back the signals that end the process while a file is half written.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicI32, Ordering};

/// The signal that came, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);

/// While this lives, such a signal is only noted. It takes effect when this is dropped.
pub struct Deferred {
    #[cfg(unix)]
    handlers: [(libc::c_int, libc::sighandler_t); 5],
}

impl Deferred {
    /// Whether the process is about to end.
    pub fn is_interrupted(&self) -> bool {
        PENDING.load(Ordering::Relaxed) != 0
    }

    #[cfg(not(unix))]
    pub fn start() -> Self {
        Self {}
    }

    #[cfg(unix)]
    pub fn start() -> Self {
        use libc::{SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

        extern "C" fn note(signal: libc::c_int) {
            PENDING.store(signal, Ordering::Relaxed);
        }

        let handlers = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ].map(|signal| {
            // Ignoring the last makes a write past `ulimit -f` fail as one to a full disk does.
            let handler = if signal == SIGXFSZ { SIG_IGN } else { note as *const () as _ };
            // SAFETY: the handler only stores to an atomic.
            unsafe {
                let earlier = libc::signal(signal, handler);
                // As under `nohup`.
                if earlier == SIG_IGN {
                    libc::signal(signal, SIG_IGN);
                }
                (signal, earlier)
            }
        });
        Self { handlers }
    }
}

#[cfg(unix)]
impl Drop for Deferred {
    fn drop(&mut self) {
        // SAFETY: each signal gets back the handler that it had.
        unsafe {
            self.handlers.iter().for_each(|&(signal, handler)| _ = libc::signal(signal, handler));
            if self.is_interrupted() {
                libc::raise(PENDING.swap(0, Ordering::Relaxed));
            }
        }
    }
}
