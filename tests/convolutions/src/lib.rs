//! Generates programs of one convolution, and works out their answers by the format's definition.
//!
//! It has no heap, so that firmware can try its own kernels on the same cases as a host.

#![no_std]

mod answer;
mod file;
mod layer;

use yuree_vmla::unstable::Convolution;
use yuree_vmla::{Model, ModelError};

/// Enough for any case's program, and for its arena.
pub const MOST_BYTES: usize = 4352;

/// One convolution. Its weights, its scales and its input all follow from the seed.
pub struct Case {
    seed: u64,
    layer: Convolution,
    /// Where the input and the output are in the memory.
    places: [u32; 2],
}

impl Case {
    /// The same seed gives the same case on every target.
    pub fn new(seed: u64) -> Self {
        let (layer, places) = layer::generate(&mut fastrand::Rng::with_seed(seed));
        Self { seed, layer, places }
    }

    /// Whether `model`, which runs [`Case::program`] in slices of `fuel`, gives the right answer.
    pub fn is_right(&self, model: &mut Model<'_>, fuel: u64) -> Result<bool, ModelError> {
        let input = model.input_mut::<i8>(0)?;
        input.iter_mut().zip(0..).for_each(|(byte, offset)| *byte = self.input(offset));
        while model.run_for(fuel)?.is_pending() {}
        Ok(self.is_answer(model.output_bytes(0)?))
    }
}
