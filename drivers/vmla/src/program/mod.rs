//! `.vmla` programs: lists of layers, with their weights and a memory plan.

mod error;
mod file;
#[allow(missing_docs, reason = "public only through `unstable`")]
pub mod format;
mod layers;
mod model;
#[cfg(packs)]
mod packing;
mod summary;

pub use error::ModelError;
pub use file::{Port, Program};
pub use model::Model;
pub use summary::LayerSummary;
