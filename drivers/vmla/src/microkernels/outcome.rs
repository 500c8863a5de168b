//! How a microkernel ends.

use core::task::Poll;

use yuree_core::Fault;

pub(super) type Progress = Result<Poll<()>, Fault>;

/// Why a microkernel stopped before its end.
pub(super) enum Stopped {
    Paused,
    Fault(Fault),
}

impl From<Fault> for Stopped {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}
