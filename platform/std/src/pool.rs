//! Threads for the `cpu` and `vmla` devices.

#![allow(unsafe_code)]

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{hint, io, ptr};

use yuree_core::{Tasks, Workers};

/// Shorter jobs stay on the calling thread: moving their data between caches would cost more.
const LEAST_SHARED_NANOSECONDS: u64 = 30_000;
/// How long a worker looks for the next job before it sleeps.
const PATIENCE: Duration = Duration::from_micros(200);

/// A fixed set of threads, which sleep while there is no work.
///
/// ```
/// use std::sync::atomic::{AtomicU32, Ordering};
/// use yuree_core::Workers;
///
/// let (pool, total) = (yuree_std::ThreadPool::new(2.try_into()?)?, AtomicU32::new(0));
/// pool.spread(100, &mut 0, &|_, tasks| {
///     total.fetch_add(tasks.sum(), Ordering::Relaxed);
/// });
/// assert_eq!(total.into_inner(), 4950);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ThreadPool {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    /// Held by the caller whose job is open. Any other does its job alone.
    turn: Mutex<()>,
}

#[derive(Default)]
struct Shared {
    /// The open [`Batch`], or null.
    batch: AtomicPtr<()>,
    /// How many batches have been opened.
    epoch: AtomicU64,
    /// How many threads may be looking at the batch.
    visitors: AtomicUsize,
    is_closing: AtomicBool,
}

struct Batch<'j> {
    job: &'j (dyn Fn(usize, Tasks<'_>) + Sync),
    epoch: u64,
    tasks: u64,
    workers: u64,
    next: AtomicU64,
    has_panicked: AtomicBool,
}

impl ThreadPool {
    /// A pool of `count` workers, one of which is whichever thread calls it.
    pub fn new(count: NonZero<usize>) -> io::Result<Self> {
        let mut pool = Self { shared: Arc::default(), threads: Vec::new(), turn: Mutex::new(()) };
        for worker in 1..count.get() {
            let (shared, name) = (Arc::clone(&pool.shared), format!("yuree-{worker}"));
            pool.threads
                .push(thread::Builder::new().name(name).spawn(move || shared.serve(worker))?);
        }
        Ok(pool)
    }

    /// Gives how many tasks the calling thread did.
    fn share(&self, batch: &Batch<'_>) -> u64 {
        self.shared.batch.store(ptr::from_ref(batch).cast_mut().cast(), SeqCst);
        self.shared.epoch.store(batch.epoch, SeqCst);
        self.threads.iter().for_each(|thread| thread.thread().unpark());
        let done = batch.work(0);
        // A thread that wakes after this finds nothing, so only those at work are waited for.
        self.shared.batch.store(ptr::null_mut(), SeqCst);
        while self.shared.visitors.load(SeqCst) != 0 {
            thread::yield_now();
        }
        assert!(!batch.has_panicked.load(Relaxed), "a worker panicked");
        done
    }
}

// SAFETY: each thread has its own number and joins a batch once, tasks come from one counter, and
// `share` returns only when no thread is left in the batch.
unsafe impl Workers for ThreadPool {
    fn count(&self) -> usize {
        self.threads.len() + 1
    }

    fn spread(&self, tasks: u32, cost: &mut u32, job: &(dyn Fn(usize, Tasks<'_>) + Sync)) {
        if tasks < 2 || self.threads.is_empty() {
            return job(0, &mut (0..tasks));
        }
        let is_small = *cost != 0 && u64::from(*cost) * u64::from(tasks) < LEAST_SHARED_NANOSECONDS;
        let started = Instant::now();
        let done = if !is_small && let Ok(_turn) = self.turn.try_lock() {
            self.share(&Batch {
                job,
                epoch: self.shared.epoch.load(Relaxed) + 1,
                tasks: tasks.into(),
                workers: self.count() as u64,
                next: AtomicU64::new(0),
                has_panicked: AtomicBool::new(false),
            })
        } else {
            job(0, &mut (0..tasks));
            tasks.into()
        };
        if let Some(each) = (started.elapsed().as_nanos() as u64).checked_div(done) {
            *cost = each.clamp(1, u32::MAX.into()) as u32;
        }
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, SeqCst);
        for thread in self.threads.drain(..) {
            thread.thread().unpark();
            thread.join().ok();
        }
    }
}

impl Shared {
    fn serve(&self, worker: usize) {
        let (mut seen, mut idle_since) = (0, Instant::now());
        while !self.is_closing.load(SeqCst) {
            let epoch = self.epoch.load(SeqCst);
            if epoch <= seen {
                if idle_since.elapsed() < PATIENCE {
                    hint::spin_loop()
                } else {
                    thread::park()
                }
                continue;
            }
            seen = epoch;
            self.visitors.fetch_add(1, SeqCst);
            // SAFETY: a batch that is still open outlives this visit, since `share` waits for it.
            if let Some(batch) = unsafe { self.batch.load(SeqCst).cast::<Batch<'_>>().as_ref() } {
                seen = batch.epoch;
                batch.work(worker);
            }
            self.visitors.fetch_sub(1, SeqCst);
            idle_since = Instant::now();
        }
    }
}

impl Batch<'_> {
    /// Gives how many tasks this worker took.
    fn work(&self, worker: usize) -> u64 {
        let mut done = 0;
        let mut tasks = std::iter::from_fn(|| self.claim()).flatten().inspect(|_| done += 1);
        if catch_unwind(AssertUnwindSafe(|| (self.job)(worker, &mut tasks))).is_err() {
            self.has_panicked.store(true, Relaxed);
        }
        done
    }

    /// Runs of neighbouring tasks, which shorten towards the end so that workers finish together.
    fn claim(&self) -> Option<std::ops::Range<u32>> {
        let end = |start: u64| start + (self.tasks - start).div_ceil(2 * self.workers);
        let claimed = |start| (start < self.tasks).then(|| end(start));
        let start = self.next.fetch_update(Relaxed, Relaxed, claimed).ok()?;
        Some(start as u32..end(start) as u32)
    }
}
