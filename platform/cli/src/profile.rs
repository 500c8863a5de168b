//! Time spent in each kernel.
#![cfg_attr(
    not(any(feature = "vmla", feature = "cpu")),
    allow(dead_code, reason = "only drivers record")
)]

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::json;

/// A timeline stops here, so that a long run still gives a file that a browser opens.
const MOST_EVENTS: usize = 50_000;

/// Adds dispatches to a [`Profile`] that all its clones share.
#[derive(Clone, Default)]
pub struct Recorder {
    profile: Arc<Mutex<Profile>>,
    started: Option<Instant>,
}

#[derive(Default)]
pub struct Profile {
    kernels: BTreeMap<String, Kernel>,
    /// The name, start and length of each call and dispatch.
    events: Vec<(String, Instant, Duration)>,
}

/// The totals of one kernel.
#[derive(Default)]
pub struct Kernel {
    pub time: Duration,
    pub dispatches: u64,
    multiply_adds: f64,
    engines: BTreeSet<&'static str>,
    /// Why it ran slowly.
    pub reason: Option<&'static str>,
}

/// What a driver knows of one dispatch.
#[derive(Default)]
pub struct Dispatch {
    pub multiply_adds: u64,
    pub reason: Option<&'static str>,
}

impl Recorder {
    pub fn start(&mut self) {
        self.started = Some(Instant::now());
    }

    /// Ends a dispatch whose loops ran on `engines`.
    pub fn finish(
        &mut self,
        name: &str,
        engines: impl IntoIterator<Item = &'static str>,
        dispatch: Dispatch,
    ) {
        let Some(started) = self.started.take() else { return };
        let time = started.elapsed();
        self.add_event(name, started, time);
        let mut profile = self.profile();
        let kernel = profile.kernels.entry(name.into()).or_default();
        kernel.time += time;
        kernel.dispatches += 1;
        kernel.multiply_adds += dispatch.multiply_adds as f64;
        kernel.engines.extend(engines);
        kernel.reason = kernel.reason.or(dispatch.reason);
    }

    pub fn add_event(&self, name: &str, started: Instant, time: Duration) {
        let events = &mut self.profile().events;
        if events.len() < MOST_EVENTS {
            events.push((name.into(), started, time));
        }
    }

    /// What was recorded since this was last called.
    pub fn take(&self) -> Profile {
        std::mem::take(&mut self.profile())
    }

    fn profile(&self) -> MutexGuard<'_, Profile> {
        self.profile.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Profile {
    /// The kernels, slowest first.
    pub fn into_kernels(self) -> Vec<(String, Kernel)> {
        let mut rows = Vec::from_iter(self.kernels);
        rows.sort_by_key(|(_, kernel)| Reverse(kernel.time));
        rows
    }

    /// The events in Chrome's trace format, which counts in microseconds.
    pub fn timeline(&self) -> serde_json::Value {
        let origin = self.events.iter().map(|&(_, started, _)| started).min();
        let events = self.events.iter().map(|(name, started, time)| {
            let start = origin.map_or(Duration::ZERO, |origin| *started - origin);
            let [start, length] = [start, *time].map(|it| it.as_secs_f64() * 1e6);
            json!({ "name": name, "ph": "X", "pid": 1, "tid": 1, "ts": start, "dur": length })
        });
        json!({ "traceEvents": Vec::from_iter(events), "displayTimeUnit": "ns" })
    }
}

impl Kernel {
    /// The engines that ran it.
    pub fn engine(&self) -> String {
        if self.engines.is_empty() {
            return "reference".into();
        }
        Vec::from_iter(self.engines.iter().copied()).join("+")
    }

    /// `None` if it has no contraction that the driver knows of.
    pub fn multiply_adds_per_second(&self) -> Option<f64> {
        (self.multiply_adds > 0.0).then(|| self.multiply_adds / self.time.as_secs_f64())
    }
}
