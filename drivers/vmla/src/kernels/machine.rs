//! What every kernel is given, and how one stops.

use yuree_core::{Fault, Fuel};

use super::simd::InstructionSet;

/// What layers run with.
#[derive(Clone, Copy)]
pub struct Machine<'m> {
    pub instructions: InstructionSet,
    pub fuel: &'m Fuel,
    #[cfg(feature = "threads")]
    pub workers: Option<&'m dyn yuree_core::Workers>,
}

/// Why a layer stopped for good.
#[derive(Clone, Copy)]
pub enum Halt {
    /// Its rehearsal failed, so nothing has been written.
    Refused,
    Fault(Fault),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// How far a layer has got.
pub struct Progress<'p> {
    /// Zero at the start, and kept while the layer is paused.
    pub tasks_done: &'p mut u64,
    /// What [`Workers::spread`](yuree_core::Workers::spread) remembers of the layer's tasks.
    #[cfg_attr(not(feature = "threads"), allow(dead_code))]
    pub cost: &'p mut u32,
}
