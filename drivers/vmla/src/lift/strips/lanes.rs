//! One value's lanes, in scratch memory.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use bytemuck::Pod;
use yuree_core::memory::Span;

use crate::lift::slots::Room;

/// Arithmetic goes in chunks of this many lanes. Those past a strip's end hold stale values.
pub const CHUNK: usize = if cfg!(bare) { 1 } else { 16 };
/// Dense rows go in chunks, then in a half chunk, and then singly.
pub const HALF: usize = CHUNK.div_ceil(2);
/// A uniform value is one chunk, which stands for all.
const SPLAT_BYTES: usize = CHUNK * size_of::<u64>();

/// The size of a [`StackRoom`]. On hosts it leaves some of the first cache for the tensors.
pub const STACK_BYTES: usize = if cfg!(bare) { 1536 } else { 24 << 10 };

/// Scratch memory on the stack, where its size may differ between targets.
#[cfg_attr(not(bare), repr(align(64)))]
pub struct StackRoom([MaybeUninit<u64>; STACK_BYTES / 8]);

impl StackRoom {
    #[inline(always)]
    pub fn new() -> Self {
        Self([MaybeUninit::uninit(); _])
    }

    pub fn zeroed(&mut self, bytes: usize) -> Span<'_> {
        let words = &mut self.0[..bytes.div_ceil(8)];
        words.fill(MaybeUninit::new(0));
        // SAFETY: the words were just written.
        Span::of_cells(Cell::from_mut(unsafe { words.assume_init_mut() }).as_slice_of_cells())
    }
}

/// Room for the lanes of a strip's values: first the uniform ones, then the slots.
#[derive(Clone, Copy)]
pub struct Scratch<'s> {
    memory: Span<'s>,
    first_slot: usize,
    /// The lanes in a slot: a whole number of chunks.
    capacity: usize,
}

impl<'s> Scratch<'s> {
    /// The most lanes that fit `bytes`.
    pub fn lanes_in(bytes: usize, room: Room) -> usize {
        let for_slots = bytes - usize::from(room.splats) * SPLAT_BYTES;
        for_slots / 4 / usize::from(room.slots.max(1)) / CHUNK * CHUNK
    }

    pub fn bytes_for(room: Room, lanes: usize) -> usize {
        let slots = usize::from(room.slots) * lanes.next_multiple_of(CHUNK) * 4;
        usize::from(room.splats) * SPLAT_BYTES + slots
    }

    pub fn new(memory: Span<'s>, splats: u8, lanes: usize) -> Self {
        assert!(memory.is_writable());
        let first_slot = usize::from(splats) * SPLAT_BYTES;
        Self { memory, first_slot, capacity: lanes.next_multiple_of(CHUNK) }
    }

    /// The lanes of a value of `words` words, which is uniform if `is_splat`.
    #[inline(always)]
    pub fn lanes(&self, slot: u8, words: u8, is_splat: bool) -> Lanes<'s> {
        let (slot, size) = (usize::from(slot), 4 * usize::from(words));
        let (offset, count, mask) = match is_splat {
            true => (slot * SPLAT_BYTES, CHUNK, 0),
            false => (self.first_slot + slot * self.capacity * 4, self.capacity, usize::MAX),
        };
        assert!(offset + count * size <= self.memory.len());
        let start = self.memory.as_ptr().wrapping_add(offset);
        Lanes { start, capacity: self.capacity, mask, size, scratch: PhantomData }
    }
}

#[derive(Clone, Copy)]
pub struct Lanes<'s> {
    start: *mut u8,
    capacity: usize,
    /// Applied to each lane's number: all ones, or zero for a uniform value.
    mask: usize,
    size: usize,
    scratch: PhantomData<Span<'s>>,
}

impl<'s> Lanes<'s> {
    /// For reading: the first chunk stands for all, if `is_even`.
    #[inline(always)]
    pub fn repeating_if(self, is_even: bool) -> Self {
        Self { mask: if is_even { 0 } else { self.mask }, ..self }
    }

    /// Sets the first chunk, which is all of a uniform value.
    pub fn fill(self, bits: u64) {
        // SAFETY: `typed` checks the lanes.
        unsafe {
            match self.size {
                4 => self.typed(1).set_chunk(0, [bits as u32; CHUNK]),
                _ => self.typed(1).set_chunk(0, [bits; CHUNK]),
            }
        }
    }

    /// The lane of a 64-bit value.
    pub fn wide(self, lane: usize) -> u64 {
        // SAFETY: `typed` checks the lane.
        unsafe { self.typed(lane + 1).get(lane) }
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.size == size_of::<u64>()
    }

    /// A view of the first `count` lanes, and of the rest of their last chunk.
    #[inline(always)]
    pub fn typed<T: Pod>(self, count: usize) -> Typed<'s, T> {
        assert!(size_of::<T>() == self.size && count <= self.capacity);
        Typed { start: self.start.cast(), mask: self.mask, scratch: PhantomData }
    }
}

/// Lanes of a known type. Its methods may reach only the lanes that [`Lanes::typed`] checked, at
/// most a chunk at a time.
#[derive(Clone, Copy)]
pub struct Typed<'s, T> {
    start: *mut T,
    mask: usize,
    scratch: PhantomData<Span<'s>>,
}

impl<T: Pod> Typed<'_, T> {
    #[inline(always)]
    pub unsafe fn get(self, lane: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.start.add(lane & self.mask).read_unaligned() }
    }

    #[inline(always)]
    pub unsafe fn set(self, lane: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.start.add(lane & self.mask).write_unaligned(value) }
    }

    #[inline(always)]
    pub unsafe fn chunk<const N: usize>(self, lane: usize) -> [T; N] {
        // SAFETY: the caller's promise.
        unsafe { self.start.add(lane & self.mask).cast::<[T; N]>().read_unaligned() }
    }

    #[inline(always)]
    pub unsafe fn set_chunk<const N: usize>(self, lane: usize, values: [T; N]) {
        // SAFETY: the caller's promise.
        unsafe { self.start.add(lane & self.mask).cast::<[T; N]>().write_unaligned(values) }
    }
}
