//! Stores for other threads, cut from the untouched end of the arena.

#![allow(unsafe_code)]

use core::cell::Cell;

use spin::mutex::SpinMutex;

use super::Store;
use super::allocator::Allocator;
use crate::{Error, Fault, Tasks, Workers};

/// With less room than this for each worker, work stays on one thread, where it needs the least.
const LEAST_WORDS: usize = (1 << 20) / 4;
/// A multiple of the arena's alignment, and of a page, so that workers share no cache line.
const PAGE_WORDS: usize = 1024;

/// What the workers leave behind.
struct Outcome<'j, T> {
    join: &'j mut dyn FnMut(T),
    /// The error of the earliest task that failed, as one thread would have met it.
    failure: Option<(u32, Error)>,
    peak_words: usize,
}

/// Lets workers reach what the caller of [`Store::spread`] has vouched for.
struct Shared<T>(T);

// SAFETY: see `Store::spread`.
unsafe impl<T> Sync for Shared<T> {}

impl Store<'_> {
    /// Whether [`Store::spread`] would use `workers`. A budget can be kept on one thread only.
    pub fn can_spread(&self, workers: &dyn Workers) -> bool {
        self.fuel().is_unlimited()
            && self.allocator.untouched().len() / workers.count() >= LEAST_WORDS
    }

    /// Runs `job` on each worker with a store of its own, and gives each result to `join`.
    ///
    /// A worker reaches this store's buffers through [`Buffer::adopt`](super::Buffer::adopt).
    ///
    /// # Safety
    /// `job` and `join` run on other threads. They may read this store's objects, but must not
    /// change them, make them, or count refs to them. All else that they use must be `Sync`.
    pub unsafe fn spread<T>(
        &self,
        workers: &dyn Workers,
        (tasks, cost): (u32, &mut u32),
        job: &dyn for<'w> Fn(&'w Store<'w>, Tasks<'_>) -> Result<T, Fault>,
        join: &mut dyn FnMut(T),
    ) -> Result<(), Fault> {
        let room = self.allocator.untouched();
        let room = &room[room.as_ptr().align_offset(PAGE_WORDS * 4).min(room.len())..];
        let share =
            (room.len() / workers.count() / PAGE_WORDS * PAGE_WORDS).min(Allocator::MOST_WORDS);
        let outcome: SpinMutex<_> = SpinMutex::new(Outcome { join, failure: None, peak_words: 0 });
        let shared = Shared((self, room, job, &outcome));
        workers.spread(tasks, cost, &|worker, tasks| {
            let Shared((parent, room, job, outcome)) = *{ &shared };
            let (store, current) = (parent.fork(&room[worker * share..][..share]), Cell::new(0));
            let result = job(&store, &mut tasks.inspect(|&task| current.set(task)));
            let mut outcome = outcome.lock();
            outcome.peak_words = outcome.peak_words.max(store.allocator.peak());
            match result {
                Ok(value) => (outcome.join)(value),
                Err(_) if outcome.failure.as_ref().is_some_and(|it| it.0 < current.get()) => {}
                Err(fault) => outcome.failure = Some((current.get(), store.explain(fault))),
            }
        });
        let Outcome { failure, peak_words, .. } = outcome.into_inner();
        self.allocator.note_use_of_untouched(peak_words);
        failure.map_or(Ok(()), |(_, error)| Err(self.report(error)))
    }
}
