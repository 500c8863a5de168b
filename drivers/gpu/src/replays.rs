//! Recognises plans that were run before.
//!
//! Plans are told apart by their content, so a command buffer that a program records afresh at each
//! call is replayed just as a reusable one is, and one that never repeats is never recorded.

use rustc_hash::FxHashMap;

use crate::{Backend, Plan};

/// All plans are forgotten when together they have this many steps.
const MOST_STEPS: usize = 1 << 15;

pub struct Replays<B: Backend> {
    /// `None` for a plan that has come only once.
    plans: FxHashMap<Plan, Option<B::Replay>>,
    steps: usize,
}

impl<B: Backend> Replays<B> {
    pub fn new() -> Self {
        Self { plans: FxHashMap::default(), steps: 0 }
    }

    pub fn run(&mut self, backend: &mut B, plan: &Plan) -> Result<(), B::Error> {
        match self.plans.get_mut(plan) {
            Some(Some(replay)) => backend.replay(replay),
            Some(slot) => {
                let replay = slot.insert(backend.record(plan)?);
                backend.replay(replay)
            }
            None => {
                if self.steps >= MOST_STEPS {
                    backend.wait()?;
                    self.clear();
                }
                self.steps += plan.steps().len();
                self.plans.insert(plan.clone(), None);
                backend.run(plan)
            }
        }
    }

    /// The device must be idle.
    pub fn clear(&mut self) {
        *self = Self::new();
    }
}
