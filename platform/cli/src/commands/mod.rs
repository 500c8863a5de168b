//! One module for each command.

mod bench;
mod cached;
mod check;
mod compile;
mod completions;
mod devices;
mod inspect;
mod run;
mod timings;
mod verify;

pub use bench::bench;
pub use cached::{CachedFlags, cached};
pub use check::{CheckFlags, check};
pub use compile::compile;
pub use completions::completions;
pub use devices::devices;
pub use inspect::inspect;
pub use run::run;
pub use verify::verify;
