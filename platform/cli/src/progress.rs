//! Progress on standard error: in place on a terminal, or else a line now and then.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::console;

/// Counts like steps. A short run shows nothing.
pub struct Counter {
    unit: &'static str,
    total: usize,
    is_live: bool,
    started: Instant,
    last_shown: Option<Duration>,
}

impl Counter {
    pub fn new(unit: &'static str, total: usize) -> Self {
        let is_live = io::stderr().is_terminal();
        Self { unit, total, is_live, started: Instant::now(), last_shown: None }
    }

    pub fn reach(&mut self, done: usize) {
        let (elapsed, pause) = (self.started.elapsed(), if self.is_live { 1 } else { 10 });
        let is_due = elapsed >= self.last_shown.map_or(FIRST, |it| it + Duration::from_secs(pause));
        if is_due || (done == self.total && self.last_shown.is_some()) {
            self.last_shown = Some(elapsed);
            let line = report(done, self.total, self.unit, elapsed);
            // The escape clears the rest of a longer line.
            let (start, end) = if self.is_live { ("\r", "\x1b[K") } else { ("", "\n") };
            let _ = write!(io::stderr(), "{start}{line}{end}");
        }
    }
}

const FIRST: Duration = Duration::from_secs(2);

impl Drop for Counter {
    fn drop(&mut self) {
        if self.is_live && self.last_shown.is_some() {
            console::note("");
        }
    }
}

fn report(done: usize, total: usize, unit: &str, elapsed: Duration) -> String {
    let left = elapsed.as_secs_f64() * (total - done) as f64 / done as f64;
    match done == total {
        true => format!("{total} {unit} in {} s", elapsed.as_secs()),
        false => format!("{done} of {total} {unit}, about {} s left", left.ceil()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_from_the_rate_so_far() {
        let after = |done| report(done, 1000, "calls", Duration::from_secs(10));
        assert_eq!(after(250), "250 of 1000 calls, about 30 s left");
        assert_eq!(after(1000), "1000 calls in 10 s");
    }
}
