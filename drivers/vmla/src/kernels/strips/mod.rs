//! Runs any steps in strips: each step in turn, over a tile of many elements at once.
//!
//! A step runs again only when a dimension that it depends on has moved, so per-channel values are
//! computed once for all pixels. One that is the same throughout a tile fills a single chunk.

mod compute;
mod fold;
mod lanes;
mod steps;
mod transfer;
mod walk;

#[cfg(feature = "lifted")]
pub use compute::is_slow;
pub use lanes::{CHUNK, LaneMemory, Scratch};
pub use steps::{Mode, Strips};
pub use walk::Walk;
