//! Follows bytecode with numbers that are constants, linear indices, or nodes of a graph.
//!
//! Each loop is followed once, as a new dimension. A nest is a single path: down through each
//! loop's header, through the body, and back up through each loop's step. Only the innermost loop
//! stores, and only counters carry a value in a register.

mod access;
mod affine;
mod arithmetic;
mod body;
mod follow;
mod header;
mod liveness;
mod nest;
mod ref_instructions;
mod refs;
mod region;
pub(super) mod registers;
mod start;
mod tracer;

pub use header::is_loop_header;
pub use liveness::Liveness;
pub use region::{Cut, Region};
pub use registers::Register;
pub use start::{Call, Nest};
pub use tracer::Tracer;
