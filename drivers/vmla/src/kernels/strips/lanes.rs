//! One value's lanes, in scratch memory.

#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use bytemuck::Pod;

use crate::kernels::scalars;
use crate::layer::{Header, Section, Step};

/// Arithmetic goes in chunks of this many lanes. Those past a strip's end hold stale values.
pub const CHUNK: usize = if cfg!(bare) { 1 } else { 16 };
/// Dense rows go in chunks, then in a half chunk, and then singly.
pub const HALF: usize = CHUNK.div_ceil(2);
/// More lanes in a strip would save little dispatch, and lengthen the work between pauses.
const MOST_LANES: usize = if cfg!(bare) { 512 } else { 1024 };
/// A constant is one chunk, which stands for all.
const CHUNK_BYTES: usize = CHUNK * size_of::<u64>();
/// On hosts, this leaves some of the first cache for the tensors.
const BYTES: usize = if cfg!(bare) { 1536 } else { 24 << 10 };

/// Memory for lanes, on the stack, where its size may differ between targets.
#[cfg_attr(not(bare), repr(align(64)))]
pub struct LaneMemory([MaybeUninit<u64>; BYTES / 8]);

impl LaneMemory {
    #[inline(always)]
    pub fn new() -> Self {
        Self([MaybeUninit::uninit(); _])
    }
}

/// The lanes of all of a layer's values: first the constants, then the slots, then a spare chunk.
#[derive(Clone, Copy)]
pub struct Scratch<'s> {
    start: *mut u8,
    first_slot: usize,
    end: usize,
    /// The lanes in a slot: a whole number of chunks.
    capacity: usize,
    memory: PhantomData<&'s mut LaneMemory>,
}

impl<'s> Scratch<'s> {
    /// The most lanes that a strip of this layer can have.
    pub fn most_lanes(header: &Header) -> u32 {
        let for_slots = BYTES - (header.section(Section::Constants).len() + 1) * CHUNK_BYTES;
        (for_slots / 4 / usize::from(header.slots.max(1)) / CHUNK * CHUNK).min(MOST_LANES) as u32
    }

    pub fn new(memory: &'s mut LaneMemory, header: &Header, lanes: usize) -> Self {
        let (first_slot, capacity) =
            (header.section(Section::Constants).len() * CHUNK_BYTES, lanes.next_multiple_of(CHUNK));
        let end = first_slot + usize::from(header.slots) * capacity * 4;
        memory.0[..(end + CHUNK_BYTES).div_ceil(8)].fill(MaybeUninit::new(0));
        Self { start: memory.0.as_mut_ptr().cast(), first_slot, end, capacity, memory: PhantomData }
    }

    /// The lanes of the value of `step`.
    #[inline(always)]
    pub fn lanes_of(&self, step: Step) -> Lanes<'s> {
        if step.constant().is_none() {
            return self.slot(step.slot, step.is_wide());
        }
        let offset = usize::from(step.slot) * CHUNK_BYTES;
        assert!(offset < self.first_slot);
        Lanes { mask: 0, ..self.at(offset, step.is_wide()) }
    }

    #[inline(always)]
    pub fn slot(&self, slot: u8, is_wide: bool) -> Lanes<'s> {
        let offset = self.first_slot + usize::from(slot) * self.capacity * 4;
        let lanes = self.at(offset, is_wide);
        assert!(offset + self.capacity * lanes.size <= self.end);
        lanes
    }

    #[inline(always)]
    fn at(&self, offset: usize, is_wide: bool) -> Lanes<'s> {
        let (start, size) = (self.start.wrapping_add(offset), if is_wide { 8 } else { 4 });
        Lanes { start, capacity: self.capacity, mask: usize::MAX, size, scratch: PhantomData }
    }
}

/// So many lanes, and a chunk after them that may be read.
#[derive(Clone, Copy)]
pub struct Lanes<'s> {
    start: *mut u8,
    capacity: usize,
    /// Applied to each lane's number: all ones, or zero if all lanes are the same.
    mask: usize,
    size: usize,
    scratch: PhantomData<&'s mut LaneMemory>,
}

impl<'s> Lanes<'s> {
    /// Lanes outside the scratch. The last two chunks of `words` are spare.
    pub fn of_words(words: &'s mut [u32]) -> Self {
        let capacity = words.len().saturating_sub(2 * CHUNK);
        assert!(capacity != 0);
        Self {
            start: words.as_mut_ptr().cast(),
            capacity,
            mask: usize::MAX,
            size: 4,
            scratch: PhantomData,
        }
    }

    /// Lanes in a buffer. The caller vouches for `count` elements of `size` bytes, and that no
    /// chunk is used that passes their end.
    #[inline(always)]
    pub unsafe fn over(start: *mut u8, count: usize, size: usize) -> Self {
        Self { start, capacity: count, mask: usize::MAX, size, scratch: PhantomData }
    }

    /// For reading: the first chunk stands for all, if `is_uniform`.
    #[inline(always)]
    pub fn repeating_if(self, is_uniform: bool) -> Self {
        Self { mask: if is_uniform { 0 } else { self.mask }, ..self }
    }

    /// Sets the first chunk, which is all of a value that is the same in every lane.
    pub fn fill(self, bits: u64) {
        // SAFETY: `typed` checks the lanes.
        unsafe {
            match self.size {
                4 => self.typed(1).set_chunk(0, [bits as u32; CHUNK]),
                _ => self.typed(1).set_chunk(0, [bits; CHUNK]),
            }
        }
    }

    /// One lane, extended with its sign.
    #[inline]
    pub fn get(self, lane: usize) -> i64 {
        // SAFETY: `typed` checks the lane.
        unsafe {
            match self.is_wide() {
                true => self.typed(lane + 1).get(lane),
                false => self.typed::<i32>(lane + 1).get(lane).into(),
            }
        }
    }

    #[inline]
    pub fn set(self, lane: usize, value: i64) {
        // SAFETY: `typed` checks the lane.
        unsafe {
            match self.is_wide() {
                true => self.typed(lane + 1).set(lane, value),
                false => self.typed(lane + 1).set(lane, value as i32),
            }
        }
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.size == size_of::<u64>()
    }

    /// The first `count` lanes, of which there is at least one.
    pub fn singly(&self, count: usize) -> scalars::Lanes {
        assert!((1..=self.capacity).contains(&count));
        scalars::Lanes { next: self.start, stride: (self.size & self.mask) as isize }
    }

    /// A view of the first `count` lanes, and of the rest of their last chunk.
    #[inline(always)]
    pub fn typed<T: Pod>(self, count: usize) -> Typed<'s, T> {
        assert!(size_of::<T>() == self.size && count <= self.capacity);
        Typed { start: self.start.cast(), mask: self.mask, scratch: PhantomData }
    }
}

/// Lanes of a known type. Its methods may start only among the lanes that [`Lanes::typed`] checked,
/// and go on for at most a chunk.
#[derive(Clone, Copy)]
pub struct Typed<'s, T> {
    start: *mut T,
    mask: usize,
    scratch: PhantomData<&'s mut LaneMemory>,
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
