//! Checking an int8 model against a sample whose answer is known.

use yuree_core::hal::Device;
use yuree_core::{ElementType, Error, Runtime, Tensor};

use crate::board::{self, clock};

pub struct Sample {
    pub module: &'static [u8],
    pub shape: &'static [usize],
    pub input: &'static [u8],
    pub expected: &'static [u8],
}

/// The [`Sample`] in the files that the variables `MODULE`, `SHAPE`, `INPUT` and `EXPECTED` name at
/// build time.
#[macro_export]
macro_rules! include_sample {
    () => {
        $crate::sample::Sample {
            module: yuree_core::include_module!(env!("MODULE")),
            shape: &include!(env!("SHAPE")),
            input: $crate::sample::npy_data(include_bytes!(env!("INPUT"))),
            expected: $crate::sample::npy_data(include_bytes!(env!("EXPECTED"))),
        }
    };
}

impl Sample {
    /// Whether the model gives the exact answer. Logs what that took.
    pub fn is_right(&self, arena: &mut [u8], device: &mut dyn Device) -> Result<bool, Error> {
        let mut runtime = Runtime::new(board::allowed_part(arena), device);
        clock::start();
        runtime.load(self.module)?;
        defmt::info!("load: {=u64} instructions", clock::nanoseconds());

        let input = Tensor::from_bytes(self.shape, ElementType::I8, self.input)?;
        let start = clock::nanoseconds();
        let outputs = runtime.call("main", &[input.into()])?;
        defmt::info!("instructions: {=u64}", clock::nanoseconds() - start);
        defmt::info!("answer: {=[?]}", outputs.slice::<i8>(0)?);
        let is_right = outputs.tensor(0)?.bytes() == self.expected;
        board::log_arena(&mut runtime);
        Ok(is_right)
    }
}

/// What follows the header of a version 1 .npy file.
pub const fn npy_data(file: &[u8]) -> &[u8] {
    let header_length = u16::from_le_bytes([file[8], file[9]]) as usize;
    file.split_at(10 + header_length).1
}
