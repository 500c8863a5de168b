//! What the programs in `bin/` share. None has an allocator, so none links if a crate needs one.

#![no_std]

pub mod board;
pub mod multiply;
#[cfg(not(feature = "embassy"))]
pub mod sample;
pub mod tone;
