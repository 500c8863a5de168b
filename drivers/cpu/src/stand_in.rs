//! Keeps kernels from writing to a module's constants.
//!
//! The compiler updates a `util.unfoldable_constant` in place. The runtime copies one that the program
//! cuts out of the module's other constants, but a module's only constant arrives as it is. Nothing
//! records which bindings a kernel writes, so the last, where results go, gets a copy if it is
//! read-only, and the call fails as on `vmla` if that changes.

use yuree_core::Fault;
use yuree_core::hal::BufferRange;
use yuree_core::memory::{Buffer, Handle, Kind, Owned, Span};

use crate::device::ALIGNMENT;

/// A copy of a read-only binding, for a kernel that may write to it.
pub(crate) struct StandIn<'s> {
    original: Span<'s>,
    copy: Owned<'s, Buffer<'s>>,
}

impl<'s> StandIn<'s> {
    #[cold]
    pub fn new(range: BufferRange<'s>) -> Result<Self, Fault> {
        let (original, store) = (range.span()?, range.parts().0.object().store());
        let copy = Buffer::aligned(store, Kind::BUFFER, range.len(), ALIGNMENT)?;
        copy.span().copy_from(original)?;
        Ok(Self { original, copy })
    }

    pub fn span(&self) -> Span<'s> {
        self.copy.span()
    }

    #[cold]
    pub fn check_unchanged(&self) -> Result<(), Fault> {
        if self.original.bytes().eq(self.span().bytes()) { Ok(()) } else { Err(Fault::ReadOnly) }
    }
}
