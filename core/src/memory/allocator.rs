//! Hands out blocks of the arena, in constant time.
//!
//! Freed blocks merge with their neighbours and wait in lists by size. The untouched end of the
//! arena is used only when no freed block fits. So where a block lands never depends on the arena's
//! size, and the peak of a run in a large arena is the least arena that the run needs.
//!
//! Between calls the lists are put in order of address. So a call that keeps nothing leaves the
//! allocator as it found it, and the next one needs the same arena.
//!
//! Sizes and positions count 4-byte words. A block is a header word and a payload that starts at an
//! even position. A free block's payload starts with its list links and ends with its size.

use core::cell::Cell;

const FREE: u32 = 1;
const FOLLOWS_FREE: u32 = 2;
const FLAG_BITS: u32 = 2;
const LEAST_BLOCK: u32 = 4;
const FIRST_PAYLOAD: u32 = 2;
const NEXT: u32 = 0;
const PREVIOUS: u32 = 1;
const NONE: u32 = 0;
/// How many blocks of about the right size are tried before a larger one is split.
const CLOSE_FITS: usize = 8;
/// The longest list that is sorted, which bounds the time that takes.
const MOST_SORTED: usize = 256;

#[repr(C)]
pub(super) struct Allocator<'a> {
    pub words: &'a [Cell<u32>],
    /// Where the payload of a block taken from the untouched end would start.
    top: Cell<u32>,
    peak: Cell<u32>,
    used: Cell<u32>,
    filled_lists: Cell<u32>,
    /// List `n` holds the free blocks whose size has `n` as its highest bit.
    lists: [Cell<u32>; 32],
}

impl<'a> Allocator<'a> {
    /// The most words that a header can describe.
    pub const MOST_WORDS: usize = (u32::MAX >> FLAG_BITS) as usize;

    pub fn new(words: &'a [Cell<u32>]) -> Self {
        Self {
            words,
            top: Cell::new(FIRST_PAYLOAD),
            peak: Cell::new(FIRST_PAYLOAD),
            used: Cell::new(0),
            lists: Default::default(),
            filled_lists: Cell::new(0),
        }
    }

    #[inline]
    pub fn words(&self) -> &'a [Cell<u32>] {
        self.words
    }

    pub fn used(&self) -> usize {
        self.used.get() as usize
    }

    pub fn peak(&self) -> usize {
        self.peak.get() as usize
    }

    /// The position and the words of a payload of at least `words`, with unspecified contents.
    #[inline]
    pub fn allocate(&self, words: u64) -> Option<(u32, &'a [Cell<u32>])> {
        let blocks = self.blocks();
        if words >= blocks.0.len() as u64 {
            return None;
        }
        let size = ((words as u32 + 2) & !1).max(LEAST_BLOCK);
        let (at, size) = match self.find_free(blocks, size) {
            Some(at) => (at, self.split(blocks, at, size)),
            None => (self.extend(blocks, size)?, size),
        };
        self.used.set(self.used.get() + size);
        Some((at, &blocks.0[at as usize..][..(size - 1) as usize]))
    }

    #[inline]
    pub fn free(&self, blocks: Blocks<'_>, mut at: u32) {
        let header = blocks.header(at).get();
        let mut size = header >> FLAG_BITS;
        self.used.set(self.used.get() - size);
        if header & FOLLOWS_FREE != 0 {
            at -= blocks.word(at - 2).get();
            size += self.unlink(blocks, at);
        }
        let after = at + size;
        if after == self.top.get() {
            self.top.set(at);
            return;
        }
        if blocks.header(after).get() & FREE != 0 {
            size += self.unlink(blocks, after);
        }
        self.link(blocks, at, size);
    }

    /// Puts each list in order of address. A call moves the blocks that it used to the front.
    pub fn sort_lists(&self) {
        let (blocks, mut classes) = (self.blocks(), self.filled_lists.get());
        while let Some(list) = self.lists.get(classes.trailing_zeros() as usize) {
            classes &= classes - 1;
            let next = |&at: &u32| Some(blocks.word(at + NEXT).get()).filter(|&it| it != NONE);
            let (mut at, mut length) = (list.get(), 1);
            while let Some(later) = next(&at).filter(|_| length < MOST_SORTED) {
                (at, length) = (later, length + 1);
            }
            // From the back, so that each block is moved into a part that is sorted.
            while at != NONE {
                let previous = blocks.word(at + PREVIOUS).get();
                let mut place = at;
                while let Some(lower) = next(&place).filter(|&it| it < at) {
                    place = lower;
                }
                if place != at {
                    self.unlink(blocks, at);
                    blocks.insert(at, place, blocks.word(place + NEXT).replace(at));
                }
                at = previous;
            }
        }
    }

    /// A copy of the slice, which stays in registers while the arena is written.
    #[inline]
    pub fn blocks(&self) -> Blocks<'a> {
        Blocks(self.words)
    }

    /// The positions of all payloads in use.
    pub fn allocated(&self) -> impl Iterator<Item = u32> {
        let below_top = |at: u32| (at < self.top.get()).then_some(at);
        let blocks = self.blocks();
        core::iter::successors(below_top(FIRST_PAYLOAD), move |&at| below_top(at + blocks.size(at)))
            .filter(move |&at| blocks.header(at).get() & FREE == 0)
    }

    #[inline]
    fn find_free(&self, blocks: Blocks<'_>, size: u32) -> Option<u32> {
        let class = class_of(size);
        let mut candidate = self.lists[class as usize].get();
        for _ in 0..CLOSE_FITS {
            if candidate == NONE {
                break;
            }
            let [header, next, _] = blocks.around(candidate);
            if header.get() >> FLAG_BITS >= size {
                return Some(candidate);
            }
            candidate = next.get();
        }
        let larger = self.filled_lists.get() & !1 << class;
        self.lists.get(larger.trailing_zeros() as usize).map(Cell::get)
    }

    /// Takes at least the first `size` words of the free block at `at`, and gives how many.
    #[inline]
    fn split(&self, blocks: Blocks<'_>, at: u32, size: u32) -> u32 {
        let (whole, header) = (self.unlink(blocks, at), &blocks.around(at)[0]);
        if whole - size >= LEAST_BLOCK {
            header.set(size << FLAG_BITS);
            self.link(blocks, at + size, whole - size);
            size
        } else {
            header.set(whole << FLAG_BITS);
            blocks.header(at + whole).update(|header| header & !FOLLOWS_FREE);
            whole
        }
    }

    #[inline]
    fn extend(&self, blocks: Blocks<'_>, size: u32) -> Option<u32> {
        let at = self.top.get();
        let top = at + size;
        if top as usize > blocks.0.len() {
            return None;
        }
        // Freeing a block looks a few words past it.
        #[cfg(target_arch = "wasm32")]
        if top > self.peak.get() {
            let end = blocks.0.len().min((top + LEAST_BLOCK) as usize);
            super::wasm::reach(blocks.0.as_ptr().addr() + 4 * end).then_some(())?;
        }
        self.top.set(top);
        self.peak.set(self.peak.get().max(top));
        blocks.header(at).set(size << FLAG_BITS);
        Some(at)
    }

    /// Marks a block free. Both of its neighbours are in use.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn link(&self, blocks: Blocks<'_>, at: u32, size: u32) {
        let class = class_of(size);
        self.filled_lists.update(|filled| filled | 1 << class);
        blocks.insert(at, NONE, self.lists[class as usize].replace(at));
        blocks.around(at)[0].set(size << FLAG_BITS | FREE);
        let [footer, following_header, _] = blocks.around(at + size - 1);
        footer.set(size);
        following_header.update(|header| header | FOLLOWS_FREE);
    }

    /// Takes a free block out of its list, and gives its size.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn unlink(&self, blocks: Blocks<'_>, at: u32) -> u32 {
        let [header, next, previous] = blocks.around(at);
        let (size, next, previous) = (header.get() >> FLAG_BITS, next.get(), previous.get());
        if next != NONE {
            blocks.word(next + PREVIOUS).set(previous);
        }
        if previous != NONE {
            blocks.word(previous + NEXT).set(next);
        } else {
            let class = class_of(size);
            self.lists[class as usize].set(next);
            if next == NONE {
                self.filled_lists.update(|filled| filled & !(1 << class));
            }
        }
        size
    }
}

/// The arena's words, read as blocks.
#[derive(Clone, Copy)]
pub(super) struct Blocks<'a>(pub &'a [Cell<u32>]);

impl<'a> Blocks<'a> {
    /// The words of the payload at `at`.
    #[inline]
    pub fn payload(self, at: u32) -> &'a [Cell<u32>] {
        &self.0[at as usize..self.end(at)]
    }

    /// The position after the last word of the payload at `at`.
    #[inline]
    pub fn end(self, at: u32) -> usize {
        at as usize + (self.around(at)[0].get() >> FLAG_BITS) as usize - 1
    }

    /// The words before, at and after `at`, for the price of one check.
    #[inline]
    pub fn around(self, at: u32) -> &'a [Cell<u32>; 3] {
        let start = at.wrapping_sub(1) as usize;
        self.0[start..start.wrapping_add(3)].as_array().unwrap_or_else(|| unreachable!())
    }

    /// Gives the block at `at` its neighbours in a list. The caller makes `previous` lead to it.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn insert(self, at: u32, previous: u32, next: u32) {
        let [_, to_next, to_previous] = self.around(at);
        to_next.set(next);
        to_previous.set(previous);
        if next != NONE {
            self.word(next + PREVIOUS).set(at);
        }
    }

    #[inline]
    fn size(self, at: u32) -> u32 {
        self.header(at).get() >> FLAG_BITS
    }

    #[inline]
    fn header(self, at: u32) -> &'a Cell<u32> {
        self.word(at - 1)
    }

    #[inline]
    pub fn word(self, at: u32) -> &'a Cell<u32> {
        &self.0[at as usize]
    }
}

/// The list for free blocks of `size` words.
#[inline]
fn class_of(size: u32) -> u32 {
    (size | 1).ilog2()
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use std::{vec, vec::Vec};

    /// Allocates and frees in a seeded order, and gives the peak unless the arena runs out.
    fn churn(capacity: usize) -> Option<usize> {
        let words = vec![Cell::new(0xDEAD); capacity];
        let allocator = Allocator::new(&words);
        let mut seed = 7u32;
        let mut random = |below: u32| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 8) % below
        };
        let mut live = Vec::new();
        for stamp in 0..5000 {
            if live.len() < 10 || random(2) == 0 {
                let scale = random(10);
                let words = random(1 << scale);
                let (at, payload) = allocator.allocate(words.into())?;
                assert!(at % 2 == 0 && payload.len() >= words as usize);
                payload.iter().for_each(|word| word.set(stamp));
                live.push((at, stamp));
            } else {
                let (at, stamp) = live.swap_remove(random(live.len() as u32) as usize);
                assert!(allocator.blocks().payload(at).iter().all(|word| word.get() == stamp));
                allocator.free(allocator.blocks(), at);
            }
            if stamp % 100 == 0 {
                allocator.sort_lists();
                for list in &allocator.lists {
                    let next = |&at: &u32| Some(words[at as usize].get());
                    let blocks = core::iter::successors(Some(list.get()), next);
                    assert!(blocks.take_while(|&at| at != NONE).is_sorted());
                }
            }
            assert_eq!(allocator.allocated().count(), live.len());
        }
        live.iter().for_each(|&(at, _)| allocator.free(allocator.blocks(), at));
        assert_eq!((allocator.used(), allocator.top.get()), (0, FIRST_PAYLOAD));
        Some(allocator.peak())
    }

    #[test]
    fn blocks_stay_apart_and_the_peak_is_the_least_arena() {
        let peak = churn(1 << 20).unwrap();
        assert_eq!(churn(peak), Some(peak));
        assert_eq!(churn(peak - 1), None);
    }
}
