//! The parallel-for that a platform supplies.

#![allow(unsafe_code)]

/// The numbers of the tasks that one worker is to do.
pub type Tasks<'t> = &'t mut dyn Iterator<Item = u32>;

/// Threads that a device may spread work over. `yuree_std::ThreadPool` is one.
///
/// # Safety
/// Devices give each worker memory of its own and lend `job` their stack, so an implementation must
/// keep every promise of [`Workers::spread`].
pub unsafe trait Workers: Sync {
    /// How many workers there are, the calling thread included. It never changes.
    fn count(&self) -> usize;

    /// Hands each of the tasks `0..tasks` to at most one call of `job`, and returns once all calls
    /// have. A task is left out only if a `job` returns before its iterator ends.
    ///
    /// `job` gets a worker's number, below [`Workers::count`], and is called at most once for each.
    /// `cost` is for the pool to remember how long one of these tasks takes, so that small jobs
    /// stay on the calling thread. It is zero at first.
    fn spread(&self, tasks: u32, cost: &mut u32, job: &(dyn Fn(usize, Tasks<'_>) + Sync));
}
