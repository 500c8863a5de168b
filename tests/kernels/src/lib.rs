//! Seeded random kernels for `vmla`, and the means to run them on each engine and compare the results.
//!
//! The driver's own tests and the fuzzer share them.

#![allow(missing_docs, reason = "each family of kernels is named for what it makes")]

pub mod allocation;
pub mod bodies;
pub mod choices;
pub mod compare;
pub mod contractions;
pub mod dealer;
pub mod dispatch;
pub mod folds;
pub mod grids;
pub mod hazards;
pub mod kernel;
pub mod layers;
pub mod memory;
pub mod mutation;
pub mod regular;
pub mod shapes;
pub mod unusual;
