//! Counted objects in the arena.
//!
//! Every object is a count, a kind, plain data and then slots that hold refs to other objects. One
//! loop can therefore free any structure, from a buffer view to the frames of a paused call.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;

use bytemuck::Pod;

use super::span::cast_cells;
use super::{Kind, Span, Store};
use crate::{Error, Fault};

/// The count, then the kind with the number of slots above it.
const HEADER_WORDS: usize = 2;
const KIND_BITS: u32 = 8;
const MOST_SLOTS: usize = (u32::MAX >> KIND_BITS) as usize;
const NULL: u32 = 0;

/// An object, borrowed from whatever holds a ref to it.
#[derive(Clone, Copy)]
pub struct Object<'s> {
    store: &'s Store<'s>,
    at: u32,
}

impl<'s> Store<'s> {
    /// Makes an object with `bytes` bytes of data, all zero, and `slots` null slots.
    pub fn allocate(
        &'s self,
        kind: Kind,
        bytes: u64,
        slots: usize,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        let words = bytes.div_ceil(4) + HEADER_WORDS as u64 + slots as u64;
        let peak = self.allocator.peak();
        let block = (slots <= MOST_SLOTS).then(|| self.allocator.allocate(words)).flatten();
        let Some((at, payload @ [count, kind_and_slots, contents @ ..])) = block else {
            return Err(self.report_no_room(words));
        };
        // Zeroing keeps what the block held before from the program.
        zero(contents);
        count.set(1);
        kind_and_slots.set((slots as u32) << KIND_BITS | u32::from(kind.0));
        self.fuel().spend_on_bytes(size_of_val(payload));
        self.account(kind, payload.len() as i32);
        if self.allocator.peak() > peak {
            self.note_peak();
        }
        Ok(Owned(Object { store: self, at }, PhantomData))
    }

    #[cold]
    #[inline(never)]
    fn report_no_room(&self, words: u64) -> Fault {
        let usage = self.usage();
        let free = (usage.capacity - usage.used) as u64;
        self.report(Error::OutOfMemory { wanted: words.saturating_mul(4), free })
    }

    /// Makes an object whose data is `record`, followed by `extra` zero bytes.
    #[inline]
    pub fn create<T: Handle<'s>, R: Pod>(
        &'s self,
        record: R,
        extra: u64,
        slots: usize,
    ) -> Result<Owned<'s, T>, Fault> {
        if cfg!(target_os = "none") {
            return self
                .create_from(T::KIND, bytemuck::bytes_of(&record), extra, slots)
                .map(Owned::assume);
        }
        let object = self.allocate(T::KIND, extra.saturating_add(size_of::<R>() as u64), slots)?;
        object.record().set(record);
        Ok(object.assume())
    }

    /// One copy of [`Store::create`] for all records, which saves flash.
    #[inline(never)]
    fn create_from(
        &'s self,
        kind: Kind,
        record: &[u8],
        extra: u64,
        slots: usize,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        let object = self.allocate(kind, extra.saturating_add(record.len() as u64), slots)?;
        Span::of_cells(object.array::<u8>(0, record.len())).copy_from(Span::constant(record))?;
        Ok(object)
    }

    /// Every object in the arena.
    pub(super) fn objects(&'s self) -> impl Iterator<Item = Object<'s>> {
        self.allocator.allocated().map(|at| Object { store: self, at })
    }
}

impl<'s> Object<'s> {
    /// The store that it lives in.
    #[inline]
    pub fn store(self) -> &'s Store<'s> {
        self.store
    }

    /// Its type.
    #[inline]
    pub fn kind(self) -> Kind {
        Kind(self.header(1).get() as u8)
    }

    /// The object as a `T`, if it is one.
    #[inline]
    pub fn cast<T: Handle<'s>>(self) -> Result<T, Fault> {
        if T::accepts(self) { Ok(T::assume(self)) } else { Err(Fault::WrongType) }
    }

    /// The start of its data, as a record.
    ///
    /// # Panics
    /// If the object was made with less data than that.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn record<R: Pod>(self) -> &'s Cell<R> {
        let start = self.at as usize + HEADER_WORDS;
        &cast_cells(&self.store.allocator.words()[start..start + size_of::<R>().div_ceil(4)])[0]
    }

    /// `count` items of its data, starting `offset` bytes in. The offset is a multiple of 4.
    ///
    /// # Panics
    /// If the offset is not aligned for `T`. It may if the object was made with less data than that.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn array<T: Pod>(self, offset: usize, count: usize) -> &'s [Cell<T>] {
        let start = self.at as usize + HEADER_WORDS + offset / 4;
        let end = start + (count * size_of::<T>()).div_ceil(4);
        debug_assert!(end <= self.store.allocator.blocks().end(self.at));
        &cast_cells(&self.store.allocator.words()[start..end])[..count]
    }

    /// Its slots.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn slots(self) -> Slots<'s> {
        let blocks = self.store.allocator.blocks();
        let (end, count) = (blocks.end(self.at), blocks.around(self.at)[2].get() >> KIND_BITS);
        Slots::new(self.store, &blocks.0[end - count as usize..end])
    }

    /// Slot `index`.
    ///
    /// # Panics
    /// If the object was made with fewer slots than that.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn slot(self, index: usize) -> Slot<'s> {
        if cfg!(target_os = "none") {
            return self.slots().at(index);
        }
        // The same, with one check fewer.
        let blocks = self.store.allocator.blocks();
        let count = (blocks.around(self.at)[2].get() >> KIND_BITS) as usize;
        assert!(index < count);
        let place = blocks.end(self.at).wrapping_sub(count - index);
        Slot { store: self.store, cell: &blocks.0[place] }
    }

    /// Where its data starts, in bytes from the start of the arena.
    pub(super) fn data_offset(self) -> u64 {
        (u64::from(self.at) + HEADER_WORDS as u64) * 4
    }

    /// Whether more than one ref leads to it.
    #[inline]
    pub(crate) fn is_shared(self) -> bool {
        self.references() > 1
    }

    #[inline]
    pub(crate) fn references(self) -> u32 {
        self.header(0).get()
    }

    #[inline]
    fn header(self, index: usize) -> &'s Cell<u32> {
        &self.store.allocator.words()[self.at as usize + index]
    }

    /// Drops one ref, and says whether it was the last.
    #[inline]
    fn count_down(self) -> bool {
        let count = self.header(0);
        count.update(|count| count - 1);
        count.get() == 0
    }

    #[inline]
    fn release(self) {
        if self.count_down() {
            self.destroy();
        }
    }

    /// Frees the object and all that only it holds. Dead objects queue through their counts, so
    /// that a long chain takes no stack.
    fn destroy(self) {
        let (mut queue, blocks) = (self.at, self.store.allocator.blocks());
        while queue != NULL {
            let (dead, payload) = (queue, blocks.payload(queue));
            let [next, kind_and_slots, ..] = payload else { return };
            let (kind, slots) =
                (Kind(kind_and_slots.get() as u8), kind_and_slots.get() >> KIND_BITS);
            queue = next.get();
            self.store.account(kind, -(payload.len() as i32));
            let slots = payload[payload.len() - slots as usize..].iter();
            for child in slots.map(Cell::get).filter(|&child| child != NULL) {
                let count = blocks.word(child);
                match count.get() {
                    1 => count.set(core::mem::replace(&mut queue, child)),
                    more => count.set(more - 1),
                }
            }
            self.store.allocator.free(blocks, dead);
        }
    }
}

/// Most objects are a few words, which two overlapping runs cover sooner than a call of `memset`.
#[inline(always)]
fn zero(words: &[Cell<u32>]) {
    fn ends<const N: usize>(words: &[Cell<u32>]) -> Option<()> {
        let (first, last) = words.first_chunk::<N>().zip(words.last_chunk::<N>())?;
        [first, last].iter().for_each(|run| run.iter().for_each(|word| word.set(0)));
        Some(())
    }
    let is_short = !cfg!(target_os = "none") && words.len() <= 16;
    if !is_short
        || ends::<8>(words)
            .or_else(|| ends::<4>(words))
            .or_else(|| ends::<2>(words))
            .or_else(|| ends::<1>(words))
            .is_none()
    {
        words.iter().for_each(|word| word.set(0));
    }
}

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at
    }
}

/// A typed view of an [`Object`]. [`handle!`](crate::handle) declares one.
pub trait Handle<'s>: Copy {
    /// The kind that new objects of this type get.
    const KIND: Kind;

    /// Whether `object` has this type.
    #[inline]
    fn accepts(object: Object<'s>) -> bool {
        object.kind() == Self::KIND
    }

    /// Takes `object` to have this type, unchecked. A mistake may panic later, but is not unsound.
    fn assume(object: Object<'s>) -> Self;

    /// The object behind the view.
    fn object(self) -> Object<'s>;

    /// A new ref to the object.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    fn retain(self) -> Owned<'s, Self> {
        self.object().header(0).update(|count| count + 1);
        Owned(self, PhantomData)
    }
}

impl<'s> Handle<'s> for Object<'s> {
    const KIND: Kind = Kind::PRIVATE;

    #[inline]
    fn accepts(_: Self) -> bool {
        true
    }

    #[inline]
    fn assume(object: Self) -> Self {
        object
    }

    #[inline]
    fn object(self) -> Self {
        self
    }
}

/// Declares a typed view of objects of one [`Kind`](crate::memory::Kind), as a struct around an
/// [`Object`](crate::memory::Object).
#[macro_export]
macro_rules! handle {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident: $kind:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        $visibility struct $name<'s>($crate::memory::Object<'s>);

        impl<'s> $crate::memory::Handle<'s> for $name<'s> {
            const KIND: $crate::memory::Kind = $crate::memory::Kind::$kind;

            #[inline]
            fn assume(object: $crate::memory::Object<'s>) -> Self {
                Self(object)
            }

            #[inline]
            fn object(self) -> $crate::memory::Object<'s> {
                self.0
            }
        }
    };
}

/// One ref to an object, released when it is dropped.
pub struct Owned<'s, T: Handle<'s>>(T, PhantomData<Object<'s>>);

impl<'s, T: Handle<'s>> Owned<'s, T> {
    /// The same ref under another type, unchecked as [`Handle::assume`] is.
    #[inline]
    pub fn assume<U: Handle<'s>>(self) -> Owned<'s, U> {
        Owned(U::assume(ManuallyDrop::new(self).0.object()), PhantomData)
    }
}

impl<'s, T: Handle<'s>> core::ops::Deref for Owned<'s, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'s, T: Handle<'s>> Drop for Owned<'s, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.object().release();
    }
}

/// A row of [`Slot`]s.
#[derive(Clone, Copy)]
pub struct Slots<'s> {
    store: &'s Store<'s>,
    cells: &'s [Cell<u32>],
}

impl<'s> Slots<'s> {
    #[inline]
    pub(super) fn new(store: &'s Store<'s>, cells: &'s [Cell<u32>]) -> Self {
        Self { store, cells }
    }

    /// The slot at `index`.
    ///
    /// # Panics
    /// If there is none.
    #[inline]
    pub fn at(self, index: usize) -> Slot<'s> {
        Slot { store: self.store, cell: &self.cells[index] }
    }

    /// The slot at `index`, if there is one.
    #[inline]
    pub fn get(self, index: usize) -> Option<Slot<'s>> {
        Some(Slot { store: self.store, cell: self.cells.get(index)? })
    }

    /// The slots after the first `count`.
    #[inline]
    pub fn skip(self, count: usize) -> Self {
        Self { cells: self.cells.get(count..).unwrap_or_default(), ..self }
    }

    /// Each slot in turn.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Slot<'s>> + DoubleEndedIterator + Clone {
        self.cells.iter().map(move |cell| Slot { store: self.store, cell })
    }
}

/// A place that holds one ref, or null.
#[derive(Clone, Copy)]
pub struct Slot<'s> {
    store: &'s Store<'s>,
    cell: &'s Cell<u32>,
}

impl<'s> Slot<'s> {
    /// The object, which lives at least until the slot changes.
    #[inline]
    pub fn get(self) -> Option<Object<'s>> {
        let at = self.cell.get();
        (at != NULL).then_some(Object { store: self.store, at })
    }

    /// The object, which must be there and be a `T`.
    #[inline]
    pub fn require<T: Handle<'s>>(self) -> Result<T, Fault> {
        self.get().ok_or(Fault::NullRef)?.cast()
    }

    /// Holds a new ref to `object`, and releases the one held before.
    #[inline]
    pub fn set<T: Handle<'s>>(self, object: T) {
        self.put(Some(object.retain()));
    }

    /// Holds `object`, and releases the ref held before.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn put<T: Handle<'s>>(self, object: Option<Owned<'s, T>>) {
        let old = self.take();
        self.cell.set(object.map_or(NULL, |object| ManuallyDrop::new(object).0.object().at));
        drop(old);
    }

    /// Moves the ref out, leaving null.
    #[inline]
    pub fn take(self) -> Option<Owned<'s, Object<'s>>> {
        let object = self.get()?;
        self.cell.set(NULL);
        Some(Owned(object, PhantomData))
    }

    /// Releases the ref, leaving null.
    #[inline]
    pub fn clear(self) {
        drop(self.take());
    }
}
