//! The thread pool keeps the promises that devices rely on.

use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Barrier;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use yuree_core::Workers;
use yuree_std::ThreadPool;

fn pool(threads: usize) -> ThreadPool {
    ThreadPool::new(NonZero::new(threads).unwrap()).unwrap()
}

fn assert_each_task_is_done_once(pool: &ThreadPool, tasks: u32, cost: &mut u32) {
    let counters = |count| Vec::from_iter((0..count).map(|_| AtomicU32::new(0)));
    let (visits, calls) = (counters(tasks as usize), counters(pool.count()));
    pool.spread(tasks, cost, &|worker, tasks| {
        calls[worker].fetch_add(1, Ordering::Relaxed);
        for task in tasks {
            visits[task as usize].fetch_add(1, Ordering::Relaxed);
        }
    });
    assert!(visits.into_iter().all(|count| count.into_inner() == 1));
    assert!(calls.into_iter().all(|count| count.into_inner() <= 1));
}

#[test]
fn each_task_is_done_once() {
    for pool in [1, 2, 7].map(pool) {
        let mut kept = 0;
        for tasks in (0..70).chain([1000, 20_000]) {
            for cost in [&mut 0, &mut kept, &mut { u32::MAX }] {
                assert_each_task_is_done_once(&pool, tasks, cost);
            }
        }
    }
}

#[test]
fn every_thread_joins_a_long_job_even_from_sleep() {
    let (pool, all) = (pool(4), Barrier::new(4));
    for _ in 0..3 {
        pool.spread(4, &mut 0, &|_, tasks| tasks.for_each(|_| _ = all.wait()));
        thread::sleep(std::time::Duration::from_millis(5));
    }
}

#[test]
fn callers_can_share_a_pool_and_nest_their_jobs() {
    let pool = pool(3);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..200).for_each(|n| assert_each_task_is_done_once(&pool, n, &mut 0)));
        }
    });
    pool.spread(6, &mut 0, &|_, tasks| {
        tasks.for_each(|_| assert_each_task_is_done_once(&pool, 9, &mut 0));
    });
}

#[test]
fn a_panic_reaches_the_caller_and_leaves_the_pool_usable() {
    let (pool, both) = (pool(2), Barrier::new(2));
    for failing in [0, 1] {
        let job = |worker, _: yuree_core::Tasks| {
            both.wait();
            assert!(worker != failing, "on purpose");
        };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| pool.spread(2, &mut 0, &job)));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"on purpose"));
        assert_each_task_is_done_once(&pool, 100, &mut 0);
    }
}
