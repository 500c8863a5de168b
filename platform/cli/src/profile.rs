//! Time spent in each kernel.
#![cfg_attr(
    not(any(feature = "vmla", feature = "cpu")),
    allow(dead_code, reason = "only drivers record")
)]

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Adds dispatches to a table that all its clones share.
#[derive(Clone, Default)]
pub struct Recorder {
    kernels: Arc<Mutex<BTreeMap<String, Kernel>>>,
    started: Option<Instant>,
}

/// The totals of one kernel.
#[derive(Default)]
pub struct Kernel {
    pub time: Duration,
    pub dispatches: u64,
    engines: BTreeSet<&'static str>,
}

impl Recorder {
    pub fn start(&mut self) {
        self.started = Some(Instant::now());
    }

    /// Ends a dispatch. `work` has a count of what each engine did in it.
    pub fn finish(&mut self, name: &str, work: &[(&'static str, u64)]) {
        let time = self.started.take().map(|started| started.elapsed()).unwrap_or_default();
        let mut kernels = self.kernels();
        let kernel = kernels.entry(name.into()).or_default();
        kernel.time += time;
        kernel.dispatches += 1;
        kernel
            .engines
            .extend(work.iter().filter(|(_, count)| *count > 0).map(|(engine, _)| engine));
    }

    /// Empties the table, and returns its rows with the slowest first.
    pub fn take(&self) -> Vec<(String, Kernel)> {
        let mut rows = Vec::from_iter(std::mem::take(&mut *self.kernels()));
        rows.sort_by_key(|(_, kernel)| Reverse(kernel.time));
        rows
    }

    fn kernels(&self) -> MutexGuard<'_, BTreeMap<String, Kernel>> {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kernel {
    /// The engines that ran its loops. A kernel with no loops is interpreted.
    pub fn engine(&self) -> String {
        if self.engines.is_empty() {
            return "reference".into();
        }
        Vec::from_iter(self.engines.iter().copied()).join("+")
    }
}
