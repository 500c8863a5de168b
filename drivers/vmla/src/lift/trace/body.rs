//! What a trace has gathered for its next layer.

use crate::layer::{Header, Id, Operation, View};

const MOST_STORES: usize = 8;

/// What has been followed since the last layer.
#[derive(Default)]
pub struct Body {
    /// Each view that is written, with its last value.
    pub stores: heapless::Vec<(u8, Id), MOST_STORES>,
    pub scatter: Option<Operation>,
    /// A bit for each view that is loaded inside the innermost loop, and that loop's first node.
    pub inner_views: u32,
    pub first_inner_node: usize,
    /// The nodes and the views from before the nest, which later nests may use too.
    pub outside: (usize, usize),
    /// The nodes and the views that some layer has had.
    pub covered: (usize, usize),
    /// The sizes as they were when the innermost loop ended.
    pub ended: Option<Header>,
    pub peel: Peel,
    /// Where the latest scratch was allocated.
    pub allocated_at: u32,
}

/// A scan branches on whether its counter is zero. Its nest is followed twice: for the first
/// position along that dimension, and for the rest.
#[derive(Clone, Copy, Default)]
pub enum Peel {
    #[default]
    Unused,
    First(usize),
    /// With the view that the first position stored to.
    Rest(usize, View),
    Done,
}

impl Body {
    pub fn may_access(&self) -> bool {
        self.ended.is_none() && self.scatter.is_none()
    }

    pub fn is_peeled(&self) -> bool {
        // The second time round, the same splits come again.
        matches!(self.peel, Peel::First(_))
    }

    /// The dimension whose first position is already done, once all `rank` are known again.
    pub fn resumed_dim(&self, rank: usize) -> Option<usize> {
        let Peel::Rest(dim, output) = &self.peel else { return None };
        (*dim < rank && u32::from(output.moving_dims()) >> rank == 0).then_some(*dim)
    }

    pub fn has_stored(&self) -> bool {
        !self.stores.is_empty() || self.scatter.is_some()
    }
}
