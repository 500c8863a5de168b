//! What the fuzzer checks of each kind of input. The program itself is in `fuzzer`.

#![allow(missing_docs, reason = "each target is named for its input")]

pub mod kernels;
pub mod targets;
