//! Threads for devices to spread their work over.
//!
//! This is not rayon, because a call is many short jobs, and a rayon scope waits for a thread that
//! has not started yet. Runs of 30 jobs on two Zen 3 cores that other programs shared took this long
//! for each job, against `in_place_scope` of rayon-core 1.13:
//!
//! | Work, in µs | Least: ours, rayon's | Median: ours, rayon's |
//! |--:|--:|--:|
//! | 4 | 4.7, 6.4 | 4.7, 19 |
//! | 12 | 13, 12 | 13, 37 |
//! | 40 | 23, 26 | 24, 157 |
//! | 120 | 62, 153 | 63, 301 |

#![allow(unsafe_code)]

use std::any::Any;
use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

use yuree_core::{Tasks, Workers};

/// The least work that is worth a thread's joining in, with the data that must follow it there.
/// Half of this pays between cores that share a cache, but loses between those that do not.
const LEAST_SHARE: Duration = Duration::from_micros(10);
/// The least for which a thread is woken, unless jobs are coming one after another.
const LEAST_TO_WAKE: Duration = Duration::from_micros(100);
/// How long a thread waits for work before it sleeps. It bridges the gaps within a call.
const PATIENCE: Duration = Duration::from_micros(200);
/// Workers take about this much work at a time.
const CHUNK: Duration = Duration::from_micros(2);

/// A fixed set of threads, for any number of devices.
///
/// The calling thread always takes part, and does small jobs alone. The others sleep when idle.
/// While the pool is busy with one caller's job, another caller does its own.
///
/// ```
/// use std::sync::atomic::{AtomicU32, Ordering};
/// use yuree_core::Workers;
///
/// let pool = yuree_std::ThreadPool::new(std::thread::available_parallelism()?)?;
/// // A device takes the pool in its `with_workers`, and then does this:
/// let sum = AtomicU32::new(0);
/// pool.spread(100, &mut 0, &|_worker, tasks| {
///     sum.fetch_add(tasks.sum(), Ordering::Relaxed);
/// });
/// assert_eq!(sum.into_inner(), 4950);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct ThreadPool {
    /// One for each worker. The caller is worker 0, and uses only its `next_task`.
    seats: Arc<[Seat]>,
    threads: Vec<JoinHandle<()>>,
    /// Held during a shared job. It keeps the time of the last job that was worth sharing.
    turn: Mutex<Instant>,
}

/// Aligned so that no two workers contend for a cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Seat {
    state: AtomicU8,
    is_asleep: AtomicBool,
    job: AtomicPtr<Job<'static>>,
    /// The first task of this worker's part that nobody has taken.
    next_task: AtomicU32,
}

const IDLE: u8 = 0;
const INVITED: u8 = 1;
const WORKING: u8 = 2;
const DISMISSED: u8 = 3;

struct Job<'j> {
    work: &'j (dyn Fn(usize, Tasks<'_>) + Sync),
    tasks: u32,
    chunk: u32,
    seats: &'j [Seat],
    caller: Thread,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl ThreadPool {
    /// A pool in which `workers` threads work at once. The caller is one, so one fewer are started.
    pub fn new(workers: NonZeroUsize) -> io::Result<Self> {
        let seats = (0..workers.get()).map(|_| Seat::default()).collect();
        let mut pool = Self { seats, threads: Vec::new(), turn: Mutex::new(Instant::now()) };
        for worker in 1..workers.get() {
            let (seats, name) = (Arc::clone(&pool.seats), format!("yuree-{worker}"));
            let thread = thread::Builder::new().name(name);
            pool.threads.push(thread.spawn(move || serve(&seats[worker], worker))?);
        }
        Ok(pool)
    }

    /// Runs `job` here and on the other seats' threads, and gives the tasks done here and their time.
    fn share(&self, job: &Job<'_>) -> (u32, Duration) {
        for (worker, seat) in job.seats.iter().enumerate() {
            seat.next_task.store(job.part(worker).start, Relaxed);
        }
        for (seat, handle) in job.seats[1..].iter().zip(&self.threads) {
            seat.job.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
            seat.state.store(INVITED, Release);
            handle.thread().unpark();
        }
        let started = Instant::now();
        let own_work = (job.take_part(0), started.elapsed());
        for seat in &job.seats[1..] {
            // A thread that has not come yet is not waited for.
            if seat.state.compare_exchange(INVITED, IDLE, Acquire, Acquire).is_err() {
                seat.wait(&job.seats[0], |state| state == IDLE);
            }
        }
        if let Some(payload) = job.panic.lock().unwrap_or_else(PoisonError::into_inner).take() {
            panic::resume_unwind(payload);
        }
        own_work
    }
}

// SAFETY: each worker number belongs to one thread, which is invited once for each job. Tasks are
// claimed atomically. `share` cannot unwind or return until every seat is idle again.
unsafe impl Workers for ThreadPool {
    fn count(&self) -> usize {
        self.seats.len()
    }

    fn spread(&self, tasks: u32, cost: &mut u32, work: &(dyn Fn(usize, Tasks<'_>) + Sync)) {
        let mut cost = Cost(cost);
        let total = cost.of(tasks);
        let shares = usize::try_from(total.as_nanos() / LEAST_SHARE.as_nanos());
        let workers = self.count().min(tasks as usize).min(shares.unwrap_or(usize::MAX));
        if workers < 2 && !cost.is_due() {
            return work(0, &mut (0..tasks));
        }

        let started = Instant::now();
        let mut turn = match (workers >= 2).then(|| self.turn.try_lock()) {
            Some(Ok(turn)) => Some(turn),
            Some(Err(TryLockError::Poisoned(turn))) => Some(turn.into_inner()),
            Some(Err(TryLockError::WouldBlock)) | None => None,
        };
        let is_worth_sharing = turn.as_ref().is_some_and(|last| {
            total >= LEAST_TO_WAKE
                || started.duration_since(**last) < PATIENCE
                || !self.seats[1].is_asleep.load(Relaxed)
        });
        let (done, time) = if is_worth_sharing {
            // Several chunks for each worker let those who finish early take over from the rest.
            let most = (tasks / workers as u32 / 8).max(1);
            let chunk = (CHUNK.as_nanos() / cost.of(1).as_nanos()).clamp(1, most.into()) as u32;
            let (seats, caller) = (&self.seats[..workers], thread::current());
            self.share(&Job { work, tasks, chunk, seats, caller, panic: Mutex::default() })
        } else {
            work(0, &mut (0..tasks));
            (tasks, started.elapsed())
        };
        cost.record(done, time);
        if let Some(last) = &mut turn {
            **last = started + time;
        }
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        for (seat, handle) in self.seats[1..].iter().zip(self.threads.drain(..)) {
            seat.state.store(DISMISSED, Release);
            handle.thread().unpark();
            handle.join().ok();
        }
    }
}

fn serve(seat: &Seat, worker: usize) {
    while seat.wait(seat, |state| state != IDLE) != DISMISSED {
        if seat.state.compare_exchange(INVITED, WORKING, Acquire, Relaxed).is_ok() {
            // SAFETY: the caller keeps the job alive until this seat is idle again.
            let job = unsafe { &*seat.job.load(Relaxed) };
            job.take_part(worker);
            let caller = job.caller.clone();
            seat.state.store(IDLE, Release);
            caller.unpark();
        }
    }
}

impl Seat {
    /// Waits, as the thread of seat `own`, until this seat has a state that `is_wanted`.
    fn wait(&self, own: &Self, is_wanted: impl Fn(u8) -> bool) -> u8 {
        let mut started = Instant::now();
        loop {
            for _ in 0..128 {
                let state = self.state.load(Acquire);
                if is_wanted(state) {
                    return state;
                }
                std::hint::spin_loop();
            }
            if started.elapsed() < PATIENCE {
                // With more threads than cores, the one that is awaited may need this core.
                thread::yield_now();
            } else {
                own.is_asleep.store(true, Relaxed);
                thread::park();
                own.is_asleep.store(false, Relaxed);
                started = Instant::now();
            }
        }
    }
}

impl Job<'_> {
    /// The tasks that `worker` starts with. Successive kernels then find their data in its cache.
    fn part(&self, worker: usize) -> Range<u32> {
        let edge = |at: usize| (u64::from(self.tasks) * at as u64 / self.seats.len() as u64) as u32;
        edge(worker)..edge(worker + 1)
    }

    /// Works through the worker's own part, then what is left of the others. Counts the tasks.
    fn take_part(&self, worker: usize) -> u32 {
        let mut done = 0;
        let owners = (worker..self.seats.len()).chain(0..worker);
        let chunks = owners.flat_map(|owner| {
            let (next, end) = (&self.seats[owner].next_task, self.part(owner).end);
            let stop = move |start: u32| start.saturating_add(self.chunk).min(end);
            std::iter::from_fn(move || {
                let claim = |start| (start < end).then(|| stop(start));
                next.try_update(Relaxed, Relaxed, claim).ok().map(|start| start..stop(start))
            })
        });
        let mut tasks = chunks.inspect(|chunk| done += chunk.end - chunk.start).flatten();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| (self.work)(worker, &mut tasks)));
        if let Err(payload) = outcome {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
        }
        done
    }
}

/// The nanoseconds that a task took, above a count of the runs to go before it is timed again.
struct Cost<'c>(&'c mut u32);

impl Cost<'_> {
    const COUNT_BITS: u32 = 4;
    const COUNT: u32 = (1 << Self::COUNT_BITS) - 1;

    /// A job that was never timed may be long, so it is taken to be.
    fn of(&self, tasks: u32) -> Duration {
        match *self.0 >> Self::COUNT_BITS {
            0 => LEAST_TO_WAKE * tasks,
            each => Duration::from_nanos(u64::from(each) * u64::from(tasks)),
        }
    }

    /// Reading the clock would slow the smallest jobs down, so they are timed only now and then.
    fn is_due(&mut self) -> bool {
        let is_due = *self.0 & Self::COUNT == 0;
        *self.0 -= u32::from(!is_due);
        is_due
    }

    fn record(&mut self, tasks: u32, time: Duration) {
        if let Some(each) = time.as_nanos().checked_div(tasks.into()) {
            let each = each.clamp(1, (u32::MAX >> Self::COUNT_BITS).into()) as u32;
            *self.0 = each << Self::COUNT_BITS | Self::COUNT;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_job_stays_on_the_calling_thread() {
        let pool = ThreadPool::new(NonZeroUsize::new(3).unwrap()).unwrap();
        let mut cost = 0;
        Cost(&mut cost).record(1, Duration::from_nanos(50));
        pool.spread(100, &mut cost, &|worker, tasks| {
            thread::sleep(Duration::from_millis(5));
            assert_eq!((worker, tasks.count()), (0, 100));
        });
    }

    #[test]
    fn idle_threads_go_to_sleep() {
        let pool = ThreadPool::new(NonZeroUsize::new(3).unwrap()).unwrap();
        pool.spread(100, &mut 0, &|_, tasks| tasks.for_each(drop));
        let is_asleep = |_| {
            thread::sleep(Duration::from_millis(1));
            pool.seats[1..].iter().all(|seat| seat.is_asleep.load(Relaxed))
        };
        assert!((0..60_000).any(is_asleep));
    }
}
