//! The host memory that transfers pass through, and two small areas that recordings refer to.

use std::sync::Arc;

use yuree_core::memory::Span;
use yuree_gpu::Place;

use crate::Error;
use crate::context::Context;
use crate::memory::{self, Block};

/// The block starts with each byte's value, from 0 to 255, and then as much for empty bindings.
const AREA: u64 = 256;
const FIRST_FREE: u64 = 2 * AREA;

pub struct Staging {
    block: Block,
    used: u64,
}

impl Staging {
    /// The most that can be taken between two calls of [`Staging::reset`].
    const CAPACITY: u64 = 4 * yuree_gpu::LARGEST_TRANSFER;

    pub fn new(context: &Arc<Context>) -> Result<Self, Error> {
        let block = Block::new(context, FIRST_FREE + Self::CAPACITY, memory::HOST)?;
        let staging = Self { block, used: 0 };
        let values: Vec<u8> = (0..=u8::MAX).collect();
        yuree_gpu::copy(Span::constant(&values), staging.bytes(staging.place(0, AREA)));
        Ok(staging)
    }

    /// A byte that holds `value`. Vulkan fills only whole words, but copies any range.
    pub fn byte(&self, value: u8) -> Place {
        self.place(value.into(), 1)
    }

    /// What to bind in place of an empty buffer, which Vulkan does not allow.
    pub fn nothing(&self) -> Place {
        self.place(AREA, AREA)
    }

    pub fn take(&mut self, length: u64) -> Option<Place> {
        let place = self.place(FIRST_FREE + self.used, length);
        let used = self.used + length.next_multiple_of(AREA);
        (used <= Self::CAPACITY).then(|| self.used = used).map(|()| place)
    }

    /// The device must be idle.
    pub fn reset(&mut self) {
        self.used = 0;
    }

    pub fn bytes(&self, place: Place) -> Span<'_> {
        self.block.mapped(place).expect("staging memory is mapped")
    }

    fn place(&self, offset: u64, length: u64) -> Place {
        Place { block: self.block.id(), offset, length }
    }
}
