//! Runs a kernel's tasks, as many as the fuel pays for, on as many threads as may help.

use super::machine::{Halt, Machine, Progress};
use crate::layer::Verdict;

/// A unit of fuel pays for this many multiply-adds, or operations on one lane.
pub const OPERATIONS_PER_UNIT: u64 = 16;

/// The numbers of the tasks that one thread is to do.
pub type Tasks<'t> = &'t mut dyn Iterator<Item = u32>;

/// One pass of a layer, cut into tasks. The passes of a layer all have as many.
pub trait Kernel {
    fn tasks(&self) -> u32;

    /// About how many multiply-adds or operations on one lane each task takes.
    fn operations(&self) -> u64;

    /// Does `tasks`, in their order. It changes nothing but their outputs.
    fn run(&self, tasks: Tasks<'_>) -> Result<(), Halt>;
}

pub struct Pace<'p> {
    machine: &'p Machine<'p>,
    progress: Progress<'p>,
    /// The tasks that were done before a pause, and that no pass has accounted for yet.
    to_skip: u64,
    #[cfg_attr(not(feature = "threads"), expect(dead_code))]
    is_ordered: bool,
}

impl<'p> Pace<'p> {
    pub fn new(machine: &'p Machine<'p>, progress: Progress<'p>, verdict: Verdict) -> Self {
        Self { machine, to_skip: *progress.tasks_done, progress, is_ordered: verdict.is_ordered }
    }

    /// Runs the first of so many `passes`, and gives how many are now behind, unless the fuel ran out.
    pub fn run(&mut self, kernel: &dyn Kernel, passes: u64) -> Result<Option<u64>, Halt> {
        let (tasks, fuel) = (kernel.tasks(), self.machine.fuel);
        if self.to_skip >= tasks.into() {
            let passes = passes.min(self.to_skip / u64::from(tasks));
            self.to_skip -= passes * u64::from(tasks);
            return Ok(Some(passes));
        }
        let first = core::mem::take(&mut self.to_skip) as u32;
        let (mut count, price) = (tasks - first, 1 + kernel.operations() / OPERATIONS_PER_UNIT);
        if price.saturating_mul(count.into()) >= fuel.left() {
            count = count.min(fuel.left().div_ceil(price).max(1).try_into().unwrap_or(count));
        }
        self.spread(kernel, first, count)?;
        *self.progress.tasks_done += u64::from(count);
        Ok(fuel.spend(price.saturating_mul(count.into())).then_some(1))
    }

    #[cfg(not(feature = "threads"))]
    fn spread(&mut self, kernel: &dyn Kernel, first: u32, count: u32) -> Result<(), Halt> {
        kernel.run(&mut (first..first + count))
    }

    #[cfg(feature = "threads")]
    #[allow(unsafe_code)]
    fn spread(&mut self, kernel: &dyn Kernel, first: u32, count: u32) -> Result<(), Halt> {
        use core::sync::atomic::AtomicBool;
        use core::sync::atomic::Ordering::Relaxed;

        use yuree_core::Fault;

        struct Shared<'k>(&'k dyn Kernel);
        // SAFETY: a kernel holds no cells, and reaches its buffers only through its layer's views.
        // The verdict says that no task writes a byte that another touches.
        unsafe impl Sync for Shared<'_> {}

        let Some(workers) = self.machine.workers.filter(|_| count > 1 && !self.is_ordered) else {
            return kernel.run(&mut (first..first + count));
        };
        let (shared, [divided_by_zero, strayed]) =
            (&Shared(kernel), [false; 2].map(AtomicBool::new));
        workers.spread(count, self.progress.cost, &|_, tasks| match { shared }
            .0
            .run(&mut tasks.map(|task| first + task))
        {
            Ok(()) => {}
            Err(Halt::Fault(Fault::DivisionByZero)) => divided_by_zero.store(true, Relaxed),
            Err(_) => strayed.store(true, Relaxed),
        });
        match (strayed.into_inner(), divided_by_zero.into_inner()) {
            (true, _) => Err(Fault::OutOfBounds.into()),
            (_, true) => Err(Fault::DivisionByZero.into()),
            _ => Ok(()),
        }
    }
}
