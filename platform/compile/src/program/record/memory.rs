//! The recording device's memory, and which of its bytes depend on inputs or on state.

use std::cell::Cell;

use rangemap::RangeSet;
use yuree_core::memory::Span;

use crate::program::graph::Slice;

/// Until tensors are told apart, a [`Slice`] is of an allocation.
#[derive(Clone, Default)]
pub struct Memory {
    pub allocations: Vec<Allocation>,
}

#[derive(Clone, Default)]
pub struct Allocation {
    /// Empty once it has been released.
    bytes: Vec<Cell<u8>>,
    /// Where the bytes above mean nothing.
    pub unknown: RangeSet<usize>,
}

impl Memory {
    pub fn allocate(&mut self, length: usize) -> Slice {
        self.allocations
            .push(Allocation { bytes: vec![Cell::new(0); length], ..Allocation::default() });
        Slice { tensor: self.allocations.len() - 1, start: 0, length }
    }

    pub fn release(&mut self, allocation: usize) {
        self.allocations[allocation] = Allocation::default();
    }

    pub fn span(&self, slice: Slice) -> Span<'_> {
        Span::of_cells(&self.allocations[slice.tensor].bytes[slice.range()])
    }

    /// `None` if they are not there.
    pub fn bytes(&self, slice: Slice) -> Option<Vec<u8>> {
        Some(
            self.allocations
                .get(slice.tensor)?
                .bytes
                .get(slice.range())?
                .iter()
                .map(Cell::get)
                .collect(),
        )
    }

    pub fn is_known(&self, slice: Slice) -> bool {
        !self.allocations[slice.tensor].unknown.overlaps(&slice.range())
    }

    pub fn set_known(&mut self, slice: Slice, is_known: bool) {
        let Allocation { bytes, unknown } = &mut self.allocations[slice.tensor];
        match is_known {
            _ if slice.length == 0 || bytes.is_empty() => {}
            true => unknown.remove(slice.range()),
            false => unknown.insert(slice.range()),
        }
    }
}
