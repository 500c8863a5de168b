//! Hands out blocks of the arena, in constant time.
//!
//! Freed blocks merge with their neighbours and wait in lists by size. The untouched end of the
//! arena is used only when no freed block fits. So where a block lands never depends on the arena's
//! size, and the peak of a run in a large arena is the least arena that the run needs.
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

#[repr(C)]
pub(super) struct Allocator<'a> {
    words: &'a [Cell<u32>],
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
        if words >= self.words.len() as u64 {
            return None;
        }
        let size = ((words as u32 + 2) & !1).max(LEAST_BLOCK);
        let (at, size) = match self.find_free(size) {
            Some(at) => (at, self.split(at, size)),
            None => (self.extend(size)?, size),
        };
        self.used.set(self.used.get() + size);
        Some((at, &self.words[at as usize..at as usize + (size - 1) as usize]))
    }

    #[inline]
    pub fn free(&self, mut at: u32) {
        let header = self.header(at).get();
        let mut size = header >> FLAG_BITS;
        self.used.set(self.used.get() - size);
        if header & FOLLOWS_FREE != 0 {
            at -= self.word(at - 2).get();
            size += self.unlink(at);
        }
        let after = at + size;
        if after == self.top.get() {
            self.top.set(at);
            return;
        }
        if self.header(after).get() & FREE != 0 {
            size += self.unlink(after);
        }
        self.link(at, size);
    }

    /// The words of the payload at `at`.
    #[inline]
    pub fn payload(&self, at: u32) -> &'a [Cell<u32>] {
        &self.words[at as usize..self.end(at)]
    }

    /// The position after the last word of the payload at `at`.
    #[inline]
    pub fn end(&self, at: u32) -> usize {
        at as usize + (self.around(at)[0].get() >> FLAG_BITS) as usize - 1
    }

    /// The words after the last block.
    #[cfg(feature = "threads")]
    pub fn untouched(&self) -> &'a [Cell<u32>] {
        self.words.get(self.top.get() as usize..).unwrap_or_default()
    }

    #[cfg(feature = "threads")]
    pub fn note_use_of_untouched(&self, words: usize) {
        self.peak.update(|peak| peak.max(self.top.get() + words as u32));
    }

    /// The positions of all payloads in use.
    pub fn allocated(&self) -> impl Iterator<Item = u32> {
        let below_top = |at: u32| (at < self.top.get()).then_some(at);
        core::iter::successors(below_top(FIRST_PAYLOAD), move |&at| below_top(at + self.size(at)))
            .filter(|&at| self.header(at).get() & FREE == 0)
    }

    fn find_free(&self, size: u32) -> Option<u32> {
        let class = class_of(size);
        let mut candidate = self.lists[class as usize].get();
        for _ in 0..CLOSE_FITS {
            if candidate == NONE {
                break;
            } else if self.size(candidate) >= size {
                return Some(candidate);
            }
            candidate = self.word(candidate + NEXT).get();
        }
        let larger = self.filled_lists.get() & !1 << class;
        self.lists.get(larger.trailing_zeros() as usize).map(Cell::get)
    }

    /// Takes at least the first `size` words of the free block at `at`, and gives how many.
    fn split(&self, at: u32, size: u32) -> u32 {
        let whole = self.unlink(at);
        if whole - size >= LEAST_BLOCK {
            self.header(at).set(size << FLAG_BITS);
            self.link(at + size, whole - size);
            size
        } else {
            self.header(at).set(whole << FLAG_BITS);
            self.header(at + whole).update(|header| header & !FOLLOWS_FREE);
            whole
        }
    }

    fn extend(&self, size: u32) -> Option<u32> {
        let at = self.top.get();
        let top = at + size;
        if top as usize > self.words.len() {
            return None;
        }
        self.top.set(top);
        self.peak.set(self.peak.get().max(top));
        self.header(at).set(size << FLAG_BITS);
        Some(at)
    }

    /// Marks a block free. Both of its neighbours are in use.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn link(&self, at: u32, size: u32) {
        let class = class_of(size);
        let first = self.lists[class as usize].replace(at);
        self.filled_lists.update(|filled| filled | 1 << class);
        let [header, next, previous] = self.around(at);
        header.set(size << FLAG_BITS | FREE);
        next.set(first);
        previous.set(NONE);
        let [footer, following_header, _] = self.around(at + size - 1);
        footer.set(size);
        following_header.update(|header| header | FOLLOWS_FREE);
        if first != NONE {
            self.word(first + PREVIOUS).set(at);
        }
    }

    /// Takes a free block out of its list, and gives its size.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn unlink(&self, at: u32) -> u32 {
        let [header, next, previous] = self.around(at);
        let (size, next, previous) = (header.get() >> FLAG_BITS, next.get(), previous.get());
        if next != NONE {
            self.word(next + PREVIOUS).set(previous);
        }
        if previous != NONE {
            self.word(previous + NEXT).set(next);
        } else {
            let class = class_of(size);
            self.lists[class as usize].set(next);
            self.filled_lists.update(|filled| filled & !(u32::from(next == NONE) << class));
        }
        size
    }

    /// The words before, at and after `at`, for the price of one check.
    #[inline]
    pub fn around(&self, at: u32) -> &'a [Cell<u32>; 3] {
        let start = at.wrapping_sub(1) as usize;
        self.words[start..start.wrapping_add(3)].as_array().unwrap_or_else(|| unreachable!())
    }

    #[inline]
    fn size(&self, at: u32) -> u32 {
        self.header(at).get() >> FLAG_BITS
    }

    #[inline]
    fn header(&self, at: u32) -> &Cell<u32> {
        self.word(at - 1)
    }

    #[inline]
    fn word(&self, at: u32) -> &Cell<u32> {
        &self.words[at as usize]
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
                assert!(allocator.payload(at).iter().all(|word| word.get() == stamp));
                allocator.free(at);
            }
            assert_eq!(allocator.allocated().count(), live.len());
        }
        live.iter().for_each(|&(at, _)| allocator.free(at));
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
