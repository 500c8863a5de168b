//! Workers that always share a job out, however small it is.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use yuree_core::{Tasks, Workers};

const WORKERS: usize = 3;

/// Deals the tasks out in turn, and counts them.
#[derive(Default)]
pub struct Dealer(AtomicU32);

impl Dealer {
    #[allow(dead_code, reason = "only one of the test programs needs it")]
    pub fn tasks_dealt(&self) -> u32 {
        self.0.load(Relaxed)
    }
}

// SAFETY: each worker gets its own tasks once, and the scope waits for all.
#[allow(unsafe_code)]
unsafe impl Workers for Dealer {
    fn count(&self) -> usize {
        WORKERS
    }

    fn spread(&self, tasks: u32, _: &mut u32, job: &(dyn Fn(usize, Tasks<'_>) + Sync)) {
        self.0.fetch_add(tasks, Relaxed);
        let share = move |worker: usize| job(worker, &mut (worker as u32..tasks).step_by(WORKERS));
        std::thread::scope(|scope| {
            let others = Vec::from_iter((1..WORKERS).map(|it| scope.spawn(move || share(it))));
            share(0);
            // Helgrind sees a join, but not the scope's own wait.
            others.into_iter().for_each(|it| it.join().unwrap());
        });
    }
}
