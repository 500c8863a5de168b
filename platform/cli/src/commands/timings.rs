//! The times of many calls.

use std::collections::BTreeMap;
use std::time::Duration;

/// A count of calls for each distinct time, so that millions of short calls take little memory.
#[derive(Default)]
pub struct Timings {
    counts: BTreeMap<Duration, u64>,
    pub runs: u64,
    pub total: Duration,
}

impl Timings {
    pub fn add(&mut self, time: Duration) {
        *self.counts.entry(time).or_default() += 1;
        self.runs += 1;
        self.total += time;
    }

    pub fn min(&self) -> Duration {
        self.ranked(0)
    }

    pub fn median(&self) -> Duration {
        (self.ranked(self.runs.saturating_sub(1) / 2) + self.ranked(self.runs / 2)) / 2
    }

    pub fn mean(&self) -> Duration {
        self.per_run(self.total)
    }

    pub fn max(&self) -> Duration {
        self.ranked(self.runs.saturating_sub(1))
    }

    /// Divides a total over all runs by their number.
    pub fn per_run(&self, total: Duration) -> Duration {
        Duration::from_nanos_u128(total.as_nanos() / u128::from(self.runs.max(1)))
    }

    fn ranked(&self, rank: u64) -> Duration {
        let mut seen = 0;
        let found = self.counts.iter().find(|(_, count)| {
            seen += **count;
            seen > rank
        });
        found.map(|(time, _)| *time).unwrap_or_default()
    }
}

#[test]
fn statistics_count_repeated_times() {
    let mut timings = Timings::default();
    let mut add = |nanoseconds: &[u64]| {
        nanoseconds.iter().for_each(|&time| timings.add(Duration::from_nanos(time)));
        [timings.min(), timings.median(), timings.mean(), timings.max()].map(|time| time.as_nanos())
    };
    assert_eq!(add(&[90, 10, 10, 10, 30]), [10, 10, 30, 90]);
    assert_eq!(add(&[90]), [10, 20, 40, 90]);
}
