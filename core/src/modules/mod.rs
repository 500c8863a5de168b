//! The native modules that compiled programs import.

mod hal;

pub(crate) use hal::Hal;
pub use hal::Tracer;
