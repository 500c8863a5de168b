//! A layer: one typed value for the work of a whole dispatch.
//!
//! It has dimensions, strided [`View`]s of buffers, and [`Step`]s that compute on their elements.
//! It holds no addresses, so it can be kept and run again on other buffers once [`Checked`] has
//! passed them. This folder knows nothing of bytecode or of instruction sets.

mod arrange;
mod check;
mod choice;
mod contraction;
mod rescale;
mod step;
mod view;

use core::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit};

pub use arrange::{arrange, ensure_columns, is_injective, permute};
pub use check::{Checked, Verdict, are_independent};
pub use choice::{Choice, Ordered, Relation};
pub use contraction::{Contraction, Factor, Finish, Form, NO_VIEW, Numbers};
pub use rescale::Rescale;
pub use step::{Id, NONE, Narrow, Operation, Step};
pub use view::{Usage, View};

/// The most dimensions of a layer, and of a nest together with its grid.
pub const MOST_DIMS: usize = 10;
/// The most views of a layer.
pub const MOST_VIEWS: usize = 32;
/// The most values that a layer carries from term to term.
pub const MOST_ACCUMULATORS: usize = 4;
/// The most terms that are folded with no chance to pause. A layer with more is run in passes, so
/// it must start from what it stores.
pub const MOST_TERMS: u64 = 1 << 15;
/// The most constants of a layer.
pub const MOST_CONSTANTS: usize = 64;
/// The most words of other values that it holds at once.
pub const MOST_SLOTS: u8 = 60;

/// A number for each dimension.
pub type Dims = [u32; MOST_DIMS];

#[derive(Clone, Copy)]
pub struct Layer<'l> {
    pub header: &'l Header,
    pub views: &'l [View],
    pub steps: &'l [Step],
}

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
    padding: u8,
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
            padding: 0,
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

impl<'l> Layer<'l> {
    #[inline]
    pub fn view(&self, view: u8) -> &'l View {
        &self.views[usize::from(view)]
    }

    #[inline]
    pub fn section(&self, section: Section) -> &'l [Step] {
        &self.steps[self.header.section(section)]
    }

    pub fn multiply_adds(&self) -> u64 {
        match self.header.kind {
            Kind::Contraction => self.header.count(self.header.dims()),
            _ => 0,
        }
    }
}
