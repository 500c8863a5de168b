//! What the device keeps of a dispatch that runs as layers.

use crate::lift::Scope;
use crate::observer::Work;

/// How far the dispatch in progress has got.
#[derive(Clone, Copy)]
pub struct Progress {
    /// The first workgroup that is not done.
    pub first: [u32; 3],
    /// `None` once the interpreter has taken over.
    pub scope: Option<Scope>,
    pub layer: usize,
    pub tasks_done: u64,
    pub work: Work,
}

impl Progress {
    pub const START: Self =
        Self { first: [0; 3], scope: Some(Scope::Grid), layer: 0, tasks_done: 0, work: Work::NONE };
}
