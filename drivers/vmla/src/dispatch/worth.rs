//! Whether layers are worth the time that it takes to lift them.

use crate::layer::Layer;

/// With fewer steps over all its elements, a layer that must be lifted anew each time is slower
/// than the interpreter.
pub const LEAST_WORTH_LIFTING: u64 = 2048;

/// The steps that a layer takes over all its elements, roughly.
pub fn size_of_work(layer: Layer<'_>) -> u64 {
    layer.header.count(layer.header.dims()).min(1 << 32) * (4 + layer.steps.len() as u64)
}
