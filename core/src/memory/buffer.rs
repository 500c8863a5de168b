//! Ranges of bytes: in the arena, in the module or in a borrowed input.

use bytemuck::{Pod, Zeroable};

use super::store::ALIGNMENT;
use super::{Handle, Kind, Owned, Region, Span, Store};
use crate::Fault;

/// Smaller buffers are only 8-byte aligned: padding them would cost more memory than it saves time.
const LEAST_ALIGNED_LENGTH: u64 = 512;
/// The slot for the buffer that owns the bytes, if this one does not.
const OWNER: usize = 0;

crate::handle! {
    /// A range of bytes: a `vm.buffer`, a `hal.buffer` or a `hal.file`, as its kind says.
    pub struct Buffer: BUFFER
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    offset: u64,
    length: u64,
    /// How many more times the program has preserved the allocation than discarded it.
    preserved: i32,
    region: Region,
    writable: u8,
    padding: [u8; 2],
}

impl<'s> Buffer<'s> {
    /// Makes a writable buffer of `length` zero bytes in the arena.
    pub fn new(store: &'s Store<'s>, kind: Kind, length: u64) -> Result<Owned<'s, Self>, Fault> {
        let alignment = if length < LEAST_ALIGNED_LENGTH { 8 } else { ALIGNMENT as u64 };
        let before_data = size_of::<Record>() as u64;
        let object = store.allocate(kind, length.saturating_add(before_data + alignment - 8), 1)?;
        let offset = (object.data_offset() + before_data).next_multiple_of(alignment);
        object.record().set(Record { offset, length, writable: 1, ..Record::zeroed() });
        Ok(object.assume())
    }

    /// Makes a writable buffer in the arena that starts as a copy of `bytes`.
    pub fn copy_of(
        store: &'s Store<'s>,
        kind: Kind,
        bytes: Span<'_>,
    ) -> Result<Owned<'s, Self>, Fault> {
        let buffer = Self::new(store, kind, bytes.len() as u64)?;
        buffer.span().copy_from(bytes)?;
        Ok(buffer)
    }

    /// Makes a buffer over all of `region`.
    pub(crate) fn over(
        store: &'s Store<'s>,
        kind: Kind,
        region: Region,
    ) -> Result<Owned<'s, Self>, Fault> {
        let span = store.region(region);
        let (length, writable) = (span.len() as u64, span.is_writable().into());
        Self::with_record(store, kind, Record { length, region, writable, ..Record::zeroed() })
    }

    /// Makes a buffer of `kind` that shares `length` of this one's bytes, and keeps them alive.
    pub fn share(self, kind: Kind, offset: u64, length: u64) -> Result<Owned<'s, Self>, Fault> {
        self.span().slice(offset, length)?;
        let record = self.record();
        let record = Record { offset: record.offset + offset, length, preserved: 0, ..record };
        let part = Self::with_record(self.0.store(), kind, record)?;
        part.object().slot(OWNER).set(self.owner());
        Ok(part)
    }

    /// Takes away the right to write through this buffer, and through those later shared from it.
    pub fn forbid_writes(self) {
        self.0.record().update(|record| Record { writable: 0, ..record });
    }

    /// The length in bytes.
    #[inline]
    pub fn len(self) -> u64 {
        self.record().length
    }

    /// Whether there are no bytes.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The bytes.
    #[inline(always)]
    pub fn span(self) -> Span<'s> {
        let record = self.record();
        match self.0.store().region(record.region).slice(record.offset, record.length) {
            Ok(span) if record.writable != 0 => span,
            Ok(span) => span.read_only(),
            Err(_) => Span::constant(&[]),
        }
    }

    /// Whether both are the same constant of the module. Each use of a constant makes a new buffer.
    pub(crate) fn is_same_constant(self, other: Self) -> bool {
        let (a, b) = (self.record(), other.record());
        [a.region, b.region] == [Region::MODULE; 2] && (a.offset, a.length) == (b.offset, b.length)
    }

    /// Adds `change` to the allocation's count of preservations, and gives the new count.
    pub(crate) fn preserve(self, change: i32) -> i32 {
        let owner = self.owner();
        let preserved = owner.record().preserved.saturating_add(change);
        owner.0.record().update(|record| Record { preserved, ..record });
        preserved
    }

    /// Moves a buffer made by [`Buffer::over`], and all shared from it, to a copy in the arena.
    /// If there is no room they are left empty.
    pub(crate) fn move_into_arena(self) -> Result<(), Fault> {
        let store = self.0.store();
        let copy = Self::copy_of(store, Kind::HAL_BUFFER, self.span());
        let region = self.record().region;
        for buffer in Self::all(store).filter(|buffer| buffer.record().region == region) {
            let record = Record { region: Region::ARENA, writable: 1, ..buffer.record() };
            buffer.0.record().set(match &copy {
                Ok(copy) => Record { offset: record.offset + copy.record().offset, ..record },
                Err(_) => Record::zeroed(),
            });
        }
        self.0.slot(OWNER).put(Some(copy?));
        Ok(())
    }

    /// Empties every buffer over a borrowed input, when the inputs are already gone.
    pub(crate) fn empty_all_borrowed(store: &'s Store<'s>) {
        for buffer in Self::all(store) {
            if Region::inputs().any(|region| region == buffer.record().region) {
                buffer.0.record().set(Record::zeroed());
            }
        }
    }

    fn all(store: &'s Store<'s>) -> impl Iterator<Item = Self> {
        let kinds = [Kind::BUFFER, Kind::HAL_BUFFER, Kind::FILE];
        store.objects().filter(move |object| kinds.contains(&object.kind())).map(Self)
    }

    fn with_record(
        store: &'s Store<'s>,
        kind: Kind,
        record: Record,
    ) -> Result<Owned<'s, Self>, Fault> {
        let object = store.allocate(kind, size_of::<Record>() as u64, 1)?;
        object.record().set(record);
        Ok(object.assume())
    }

    fn owner(self) -> Self {
        self.0.slot(OWNER).get().map_or(self, Self)
    }

    #[inline(always)]
    fn record(self) -> Record {
        self.0.record().get()
    }
}
