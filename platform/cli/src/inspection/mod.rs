//! What `yuree inspect` finds out about a module, and how it prints that.

mod bytecode;
mod constants;
mod declaration;
mod disassembly;
mod memory;
mod probe;
mod rehearsal;
mod report;
mod setup;

pub use disassembly::disassemble;
pub use report::Report;
