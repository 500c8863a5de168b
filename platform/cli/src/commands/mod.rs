//! One module for each command.

mod bench;
mod devices;
mod run;
mod timings;

pub use bench::bench;
pub use devices::devices;
pub use run::run;
