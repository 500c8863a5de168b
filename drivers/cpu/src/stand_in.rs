//! Keeps kernels from writing to a module's constants.
//!
//! The compiler updates a `util.unfoldable_constant` in place, and nothing records which bindings a
//! kernel writes. Two signs give such a constant away: it is the last binding, where results go, or
//! the program cut it out of the others with `hal.buffer.subspan`, which the compiler otherwise
//! folds into an offset. The kernel gets a copy, and the call fails as on `vmla` if that changes.

use yuree_core::Fault;
use yuree_core::hal::BufferRange;
use yuree_core::memory::{Buffer, Handle, Kind, Object, Owned, Span};

use crate::device::ALIGNMENT;

const ORIGINAL: usize = 0;
const COPY: usize = 1;
const EARLIER: usize = 2;

/// The copies of one dispatch, as a chain of objects.
#[derive(Default)]
pub(crate) struct StandIns<'s>(Option<Owned<'s, Object<'s>>>);

impl<'s> StandIns<'s> {
    /// The bytes that the kernel is to get for `range`.
    #[inline]
    pub fn bind(&mut self, range: BufferRange<'s>, is_last: bool) -> Result<Span<'s>, Fault> {
        let span = range.span()?;
        let may_be_written = !span.is_writable() && (is_last || range.parts().0.is_subspan());
        if may_be_written { self.add(range) } else { Ok(span) }
    }

    #[inline]
    pub fn check_unchanged(&self) -> Result<(), Fault> {
        self.0.as_deref().map_or(Ok(()), |&latest| compare(latest))
    }

    #[cold]
    fn add(&mut self, range: BufferRange<'s>) -> Result<Span<'s>, Fault> {
        let original = range.share(Kind::PRIVATE)?;
        let store = original.object().store();
        let copy = Buffer::aligned(store, Kind::BUFFER, range.len(), ALIGNMENT)?;
        copy.span().copy_from(original.span())?;
        let link = store.allocate(Kind::PRIVATE, 0, 3)?;
        link.slot(ORIGINAL).set(*original);
        link.slot(COPY).set(*copy);
        link.slot(EARLIER).put(self.0.take());
        self.0 = Some(link);
        Ok(copy.span())
    }
}

#[cold]
fn compare(latest: Object<'_>) -> Result<(), Fault> {
    for link in core::iter::successors(Some(latest), |link| link.slot(EARLIER).get()) {
        let bytes = |slot| link.slot(slot).require().map(|it| Buffer::assume(it).span().bytes());
        if !bytes(ORIGINAL)?.eq(bytes(COPY)?) {
            return Err(Fault::ReadOnly);
        }
    }
    Ok(())
}
