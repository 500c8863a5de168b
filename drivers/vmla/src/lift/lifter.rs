//! The state that tracing and rewriting share.

use super::graph::Graph;
use super::list::List;
use super::source::Sources;
use super::trace::registers::Register;

/// What all the stages work on.
pub struct Lifter<'l> {
    pub list: List<'l>,
    pub registers: &'l mut [Register],
    pub graph: Graph<'l>,
    pub sources: Sources,
    pub steps: Steps,
    pub is_reordered: bool,
    pub nests: u32,
    /// The instructions that have been followed.
    pub work: u64,
}

/// How a loop's step is found. Either way it is checked at the end of the loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Steps {
    AssumeOne,
    LookAhead,
}
