//! Lets a long operation pause between its tasks.
//!
//! An operation is cut into short tasks in a way that does not depend on the fuel, so its result is
//! the same wherever it pauses. All that is kept is the number of tasks done.

use core::cell::Cell;

use yuree_core::Fuel;

/// A unit of fuel pays for this many multiply-adds, or operations on one lane.
const OPERATIONS_PER_UNIT: usize = 16;

/// The fuel ran out. Running the operation again goes on from here.
pub struct Paused;

pub struct Pace<'s> {
    done: &'s Cell<u64>,
    to_skip: u64,
    fuel: &'s Fuel,
}

impl<'s> Pace<'s> {
    /// `done` is zero when the operation starts, and is kept while it is paused.
    pub fn new(done: &'s Cell<u64>, fuel: &'s Fuel) -> Self {
        Self { done, to_skip: done.get(), fuel }
    }

    /// Begins a phase of `count` tasks, and gives those that are not yet done.
    #[inline(always)]
    pub fn phase(&mut self, count: u64) -> core::ops::Range<u64> {
        let skipped = self.to_skip.min(count);
        self.to_skip -= skipped;
        skipped..count
    }

    /// Counts one task as done, and pays for it.
    #[inline(always)]
    pub fn finish_task(&self, operations: usize) -> Result<(), Paused> {
        self.done.update(|done| done + 1);
        let units = 1 + operations / OPERATIONS_PER_UNIT;
        if self.fuel.spend(units as u64) { Ok(()) } else { Err(Paused) }
    }
}
