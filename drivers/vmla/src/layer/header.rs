//! A layer's dimensions, its kind, and the sections of its steps.

use core::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit};

use super::contraction::Contraction;
use super::limits::{Dims, MOST_DIMS};
use super::step::Id;

/// All of a layer but its lists.
#[derive(Clone, Copy, PartialEq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Header {
    /// Outermost first. Those past the rank are 1.
    pub sizes: Dims,
    /// Only for [`Kind::Contraction`].
    pub contraction: Contraction,
    /// Where each [`Section`] of the steps ends.
    pub section_ends: [Id; 4],
    pub kind: Kind,
    pub rank: u8,
    /// The dimensions before this one have outputs of their own. The rest are folded, in order.
    pub parallel: u8,
    pub view_count: u8,
    /// Whether the program wrote the outputs in the order of these dimensions, at rising addresses.
    pub ascends: bool,
    /// How many words each lane needs for all values but the constants.
    pub slots: u8,
    /// Accumulator `n` is in slot `n` times this.
    pub accumulator_words: u8,
    padding: [u8; 5],
}

/// Which kernel runs a layer.
#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Kind {
    /// Stores one constant.
    Fill,
    /// Stores what it loads.
    Copy,
    /// Computes each output from elements at the same position.
    Map,
    /// A map that stores at computed indices, in the program's order.
    Scatter,
    /// A reduction or a scan, with an output in each lane.
    AcrossOutputs,
    /// The same with several terms of each output in a strip, for layers with few outputs.
    OverOutputs,
    /// The same with successive terms in successive lanes.
    AlongTerms,
    /// Sums of products.
    Contraction,
}

/// When steps run. A step uses only constants and earlier steps of its own section.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    /// Once.
    Constants,
    /// Before an output's terms, to start its accumulators. A contraction finds the bias, the
    /// multiplier and the shift of each column so.
    Prologue,
    /// For each term.
    Terms,
    /// For each output, after its terms.
    Epilogue,
}

impl Header {
    /// A map over `sizes`, so far without views or steps.
    pub fn new(sizes: &[u32]) -> Self {
        Self {
            sizes: core::array::from_fn(|dim| sizes.get(dim).copied().unwrap_or(1)),
            contraction: Contraction::UNUSED,
            section_ends: [0; 4],
            kind: Kind::Map,
            rank: sizes.len() as u8,
            parallel: sizes.len() as u8,
            view_count: 0,
            ascends: false,
            slots: 0,
            accumulator_words: 1,
            padding: [0; _],
        }
    }

    #[inline]
    pub fn dims(&self) -> Range<usize> {
        0..usize::from(self.rank).min(MOST_DIMS)
    }

    #[inline]
    pub fn parallel_dims(&self) -> Range<usize> {
        0..usize::from(self.parallel).min(MOST_DIMS)
    }

    #[inline]
    pub fn serial_dims(&self) -> Range<usize> {
        self.parallel_dims().end..self.dims().end
    }

    /// The number of positions in `dims`.
    pub fn count(&self, dims: Range<usize>) -> u64 {
        self.sizes[dims].iter().fold(1, |count, &size| count.saturating_mul(size.into()))
    }

    /// How many terms each output has.
    pub fn terms(&self) -> u64 {
        self.count(self.serial_dims())
    }

    #[inline]
    pub fn section(&self, section: Section) -> Range<usize> {
        let start = (section as usize).checked_sub(1).map_or(0, |it| self.section_ends[it]);
        start.into()..self.section_ends[section as usize].into()
    }
}
