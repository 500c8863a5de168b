//! What the programs in `bin/` share. None has an allocator, so none links if a crate needs one.

#![no_std]

pub mod board;
pub mod multiply;
pub mod sample;
