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
// Packed, so that reading it needs no check of alignment.
#[repr(C, packed(4))]
struct Record {
    offset: u64,
    length: u64,
    /// How many more times the program has preserved the allocation than discarded it.
    preserved: i32,
    region: Region,
    writable: u8,
    /// Whose memory it is, in [`Region::DEVICE`].
    device: u8,
    padding: u8,
}

impl Record {
    #[inline]
    fn part(self, offset: u64, length: u64) -> Result<Self, Fault> {
        if self.length.checked_sub(offset).is_none_or(|rest| length > rest) {
            return Err(Fault::OutOfBounds);
        }
        Ok(Self { offset: self.offset + offset, length, preserved: 0, ..self })
    }
}

impl<'s> Buffer<'s> {
    /// Makes a writable buffer of `length` zero bytes in the arena.
    pub fn new(store: &'s Store<'s>, kind: Kind, length: u64) -> Result<Owned<'s, Self>, Fault> {
        Self::aligned(store, kind, length, 1)
    }

    /// As [`Buffer::new`], at a multiple of `alignment`, which is a power of two up to 64.
    pub fn aligned(
        store: &'s Store<'s>,
        kind: Kind,
        length: u64,
        alignment: usize,
    ) -> Result<Owned<'s, Self>, Fault> {
        let least = if length < LEAST_ALIGNED_LENGTH { 8 } else { ALIGNMENT };
        let alignment = alignment.clamp(least, ALIGNMENT) as u64;
        let before_data = size_of::<Record>() as u64;
        let object = store.allocate(kind, length.saturating_add(before_data + alignment - 8), 1)?;
        let offset = (object.data_offset() + before_data + alignment - 1) & !(alignment - 1);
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
        let part = Self::with_record(self.0.store(), kind, self.record().part(offset, length)?)?;
        part.object().slot(OWNER).set(self.owner());
        Ok(part)
    }

    /// Makes this buffer, which was shared from `whole`, share another part of it.
    #[inline]
    pub(crate) fn move_within(
        self,
        whole: Self,
        offset: u64,
        length: u64,
    ) -> Result<Owned<'s, Self>, Fault> {
        self.0.record().set(whole.record().part(offset, length)?);
        Ok(self.retain())
    }

    /// Takes away the right to write through this buffer, and through those later shared from it.
    #[doc(hidden)]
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

    /// The bytes. There are none if they are in a device's own memory.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline)]
    pub fn span(self) -> Span<'s> {
        let record = self.record();
        match self.0.store().region(record.region).slice(record.offset, record.length) {
            Ok(span) if record.writable != 0 => span,
            Ok(span) => span.read_only(),
            Err(_) => Span::constant(&[]),
        }
    }

    /// The bytes, for writing. A read-only input first moves to a copy in the arena, since the
    /// compiler lets functions update their arguments in place without saying so.
    #[inline]
    pub fn writable_span(self) -> Result<Span<'s>, Fault> {
        let span = self.span();
        if span.is_writable() { Ok(span) } else { self.copy_on_write() }
    }

    #[cold]
    fn copy_on_write(self) -> Result<Span<'s>, Fault> {
        if !self.is_read_only_input() {
            return Err(Fault::ReadOnly);
        }
        self.owner().move_into_arena()?;
        Ok(self.span())
    }

    /// Whether [`Buffer::writable_span`] would move the bytes.
    #[doc(hidden)]
    pub fn is_read_only_input(self) -> bool {
        let region = self.record().region;
        region.is_input() && !self.0.store().region(region).is_writable()
    }

    /// Whether both are the same constant of the module. Each use of a constant makes a new buffer.
    pub(crate) fn is_same_constant(self, other: Self) -> bool {
        let (a, b) = (self.record(), other.record());
        (a.region, a.offset, a.length) == (b.region, b.offset, b.length)
            && self.span().as_constant().is_some()
    }

    /// The whole file that the bytes lie in, if they are a constant of one.
    #[doc(hidden)]
    pub fn file(self) -> Option<&'s [u8]> {
        self.0.store().region(self.record().region).as_constant()
    }

    /// Whether the bytes may be written through this buffer.
    pub fn is_writable(self) -> bool {
        self.record().writable != 0
    }

    /// Whether the bytes are in a device's own memory.
    #[inline]
    pub(crate) fn is_on_device(self) -> bool {
        cfg!(feature = "device-memory") && self.record().region == Region::DEVICE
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
        let (store, region) = (self.0.store(), self.record().region);
        if !region.is_input() {
            return Ok(());
        }
        let copy = Self::copy_of(store, Kind::HAL_BUFFER, self.span());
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
            if buffer.record().region.is_input() {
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

    pub(crate) fn owner(self) -> Self {
        self.0.slot(OWNER).get().map_or(self, Self)
    }

    #[inline]
    fn record(self) -> Record {
        self.0.record().get()
    }
}

/// A buffer that owns device memory has the device's token after its record, and a second slot.
#[cfg(feature = "device-memory")]
impl<'s> Buffer<'s> {
    /// Makes a buffer over the memory of `device` that `allocate` gives the token of.
    pub(crate) fn on_device(
        store: &'s Store<'s>,
        device: u32,
        length: u64,
        allocate: impl FnOnce() -> Result<u64, Fault>,
    ) -> Result<Owned<'s, Self>, Fault> {
        let object = store.allocate(Kind::HAL_BUFFER, size_of::<Record>() as u64 + 8, 2)?;
        let (region, device) = (Region::DEVICE, device as u8);
        object.record().set(Record { length, region, device, writable: 1, ..Record::zeroed() });
        object.array(size_of::<Record>(), 1)[0].set(allocate()?);
        Ok(object.assume())
    }

    /// The device, its token for the allocation, and this buffer's offset in that.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn device_place(self) -> Option<(u32, u64, u64)> {
        let Record { device, offset, region, .. } = self.record();
        let token = || self.owner().0.array(size_of::<Record>(), 1)[0].get();
        (region == Region::DEVICE).then(|| (device.into(), token(), offset))
    }

    /// For a buffer made by [`Buffer::on_device`], the slot of the one made before it.
    pub(crate) fn earlier_allocation(self) -> super::Slot<'s> {
        self.0.slot(OWNER + 1)
    }
}
