//! How large a layer may be.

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
