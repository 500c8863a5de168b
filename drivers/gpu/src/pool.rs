//! Buffers as ranges of a few large blocks.
//!
//! The device works in order, so a range can be given out again as soon as it is released. Calls
//! that allocate alike get the same ranges, which is what lets their plans be replayed.

use range_alloc::RangeAllocator;
use slab::Slab;

use crate::Place;

/// The strictest alignment that Vulkan may ask of a binding, and the one that CUDA gives.
const ALIGNMENT: u64 = 256;
const SMALLEST_BLOCK: u64 = 4 << 20;
/// Larger buffers get a block of exactly their size.
const LARGEST_SHARED_BLOCK: u64 = 256 << 20;

#[derive(Default)]
pub struct Pool {
    blocks: Vec<(u64, RangeAllocator<u64>)>,
    /// Each one's key is its token.
    allocations: Slab<Place>,
}

impl Pool {
    pub fn take(&mut self, length: u64) -> Option<(u64, Place)> {
        let room = padded(length);
        let place = self.blocks.iter_mut().find_map(|(block, ranges)| {
            Some(Place { block: *block, offset: ranges.allocate_range(room).ok()?.start, length })
        })?;
        Some((self.allocations.insert(place) as u64, place))
    }

    pub fn get(&self, token: u64) -> Option<Place> {
        self.allocations.get(token.try_into().ok()?).copied()
    }

    pub fn give_back(&mut self, token: u64) {
        if let Some(place) = self.allocations.try_remove(token as usize)
            && let Some((_, ranges)) = self.blocks.iter_mut().find(|it| it.0 == place.block)
        {
            ranges.free_range(place.offset..place.offset + padded(place.length));
        }
    }

    /// The bytes in all blocks.
    pub fn held(&self) -> u64 {
        self.blocks.iter().map(|(_, ranges)| ranges.initial_range().end).sum()
    }

    /// The sizes to try for a new block that must hold `length` bytes: a roomy one, and the least.
    pub fn block_lengths(&self, length: u64) -> impl Iterator<Item = u64> + use<> {
        let (least, roomy) =
            (padded(length), self.held().clamp(SMALLEST_BLOCK, LARGEST_SHARED_BLOCK));
        (roomy > least).then_some(roomy).into_iter().chain([least])
    }

    pub fn add(&mut self, block: u64, length: u64) {
        self.blocks.push((block, RangeAllocator::new(0..length)));
    }

    pub fn has_unused(&self) -> bool {
        self.blocks.iter().any(|(_, ranges)| ranges.is_empty())
    }

    /// Removes the blocks that hold no buffer.
    pub fn remove_unused(&mut self) -> impl Iterator<Item = u64> {
        self.blocks.extract_if(.., |(_, ranges)| ranges.is_empty()).map(|(block, _)| block)
    }

    pub fn remove_all(&mut self) -> impl Iterator<Item = u64> {
        self.allocations.clear();
        self.blocks.drain(..).map(|(block, _)| block)
    }
}

/// The room that a buffer takes. The cap keeps sums from overflowing, and is more than any device has.
fn padded(length: u64) -> u64 {
    length.clamp(1, 1 << 62).next_multiple_of(ALIGNMENT)
}
