//! The steps of one layer while it is built, each simplified as it is added.

mod build;
mod choice;
mod emit;
mod nodes;
mod ops;
mod ranges;
mod rescale;
mod simplify;

pub use build::Graph;
pub use choice::Comparison;
pub use nodes::Nodes;
pub use ops::{gives_wide, is_commutative, is_division, is_quotient};
pub use ranges::range_of;
