//! What `yuree inspect` finds out about a module, and how it prints that.

mod bytecode;
mod constants;
mod declaration;
mod disassembly;
mod memory;
mod probe;
mod report;

pub use disassembly::disassemble;
pub use report::Report;
