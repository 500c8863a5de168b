//! Whole programs from the IREE compiler, run through the public API on each engine of `vmla`.

#[macro_use]
mod support;

mod arithmetic;
mod compiler_flags;
mod control_flow;
mod dynamic_shapes;
mod errors;
mod feedback;
mod fuel;
mod memory;
mod model;
mod models;
mod narrow_chains;
mod narrow_integers;
mod operators;
mod oracle;
mod signatures;
mod state;
mod stored_signatures;
mod vmla_files;
