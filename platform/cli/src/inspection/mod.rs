//! What `yuree inspect` finds out about a module or a program, and how it prints that.

mod bytecode;
mod constants;
mod declaration;
mod disassembly;
mod memory;
#[cfg(feature = "vmla")]
mod memory_plan;
mod probe;
#[cfg(feature = "vmla")]
mod program;
mod rehearsal;
mod report;
mod setup;
mod specs;

pub use disassembly::disassemble;
#[cfg(feature = "vmla")]
pub use program::describe_program;
pub use report::Report;
