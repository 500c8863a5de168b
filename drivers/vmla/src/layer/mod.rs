//! A layer: one typed value for the work of a whole dispatch.
//!
//! It has dimensions, strided [`View`]s of buffers, and [`Step`]s that compute on their elements.
//! It holds no addresses, so it can be kept and run again on other buffers once [`Checked`] has
//! passed them. This folder knows nothing of bytecode or of instruction sets.

mod arrange;
mod bytewise;
mod check;
mod choice;
mod contraction;
mod convolution;
mod rescale;
mod step;
mod validate;
mod view;

use core::ops::Range;

use bytemuck::checked::{try_cast_slice, try_from_bytes};
use bytemuck::{CheckedBitPattern, NoUninit, cast_slice};
use yuree_core::vm::isa::Op;

pub use arrange::{arrange, ensure_columns, is_injective, permute};
pub use bytewise::Sum;
pub use check::{Checked, Verdict, are_independent};
pub use choice::{Choice, Ordered, Relation};
pub use contraction::{Contraction, Factor, Finish, Form, NO_VIEW, Numbers};
pub use convolution::{Axis, Convolution, Filter, Scale, Scaling};
pub use rescale::Rescale;
pub use step::{Id, NONE, Narrow, Operation, Step};
pub use validate::{Flaw, validate};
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

// Programs store these as they are, so a change to one needs a new version of their format.
const _: () = assert!(size_of::<Header>() == 96 && size_of::<View>() == 56);
const _: () = assert!(size_of::<Step>() == 12 && size_of::<Convolution>() == 84);
const _: () = assert!(Op::AddF32 as u16 == 137 + 0x0A && Op::AddF64 as u16 == 200 + 0x0A);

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

    /// The 64-bit words that it takes with its views and steps.
    #[inline]
    pub fn words(&self) -> usize {
        (size_of::<Self>() + self.view_bytes() + self.step_bytes()).div_ceil(8)
    }

    #[inline]
    pub fn view_bytes(&self) -> usize {
        usize::from(self.view_count) * size_of::<View>()
    }

    #[inline]
    pub fn step_bytes(&self) -> usize {
        usize::from(self.section_ends[3]) * size_of::<Step>()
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
    /// The layer that starts `words`: its header, its views, then its steps.
    #[inline]
    pub fn read(words: &'l [u64]) -> Option<Self> {
        let (header, rest) = bytemuck::cast_slice(words).split_at_checked(size_of::<Header>())?;
        let header: &Header = try_from_bytes(header).ok()?;
        let (views, rest) = rest.split_at_checked(header.view_bytes())?;
        let steps = bytemuck::try_cast_slice(rest.get(..header.step_bytes())?).ok()?;
        Some(Self { header, views: try_cast_slice(views).ok()?, steps })
    }

    /// What [`Layer::read`] reads, in pieces.
    pub fn bytes(&self) -> [&'l [u8]; 3] {
        [bytemuck::bytes_of(self.header), cast_slice(self.views), cast_slice(self.steps)]
    }

    #[inline]
    pub fn view(&self, view: u8) -> &'l View {
        &self.views[usize::from(view)]
    }

    #[inline]
    pub fn section(&self, section: Section) -> &'l [Step] {
        &self.steps[self.header.section(section)]
    }

    /// Whether it is one of the two layers of a scan, which run in another order than the program's.
    pub fn scans(&self) -> bool {
        self.views.iter().any(|view| view.is_scanned)
    }

    pub fn multiply_adds(&self) -> u64 {
        match self.header.kind {
            Kind::Contraction => self.header.count(self.header.dims()),
            _ => 0,
        }
    }
}
