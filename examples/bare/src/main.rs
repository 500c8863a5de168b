//! Classifies a digit with no standard library and no allocator, and exits with 0 if it is right.
//!
//! Nothing here defines a global allocator, so the build fails if any crate links `alloc`.

#![no_std]
#![no_main]

mod board;

use yuree_core::{ElementType, Error, Runtime, StaticArena, Tensor};
use yuree_vmla::Vmla;

static ARENA: StaticArena<{ 64 * 1024 }> = StaticArena::new();
static MODULE: &[u8] = include_bytes!("../../digits/digits.vmfb");

const SAMPLE: &[u8] = npy_data(include_bytes!("../../digits/sample.npy"));
const SAMPLE_DIGIT: i32 = 3;
const PROBABILITIES: &[u8] = npy_data(include_bytes!("../../digits/expected.npy"));

fn classifies_the_sample() -> Result<bool, Error> {
    let mut device = Vmla::new();
    let arena = ARENA.take().expect("the arena is taken once");
    let mut runtime = Runtime::new(arena, &mut device);
    runtime.load(MODULE)?;

    let image = Tensor::from_bytes(&[8, 8], ElementType::F32, SAMPLE)?;
    let outputs = runtime.call("predict", &[image.into()])?;

    let (expected, _) = PROBABILITIES.as_chunks();
    let probabilities = outputs.slice::<f32>(1)?;
    let is_close =
        |(found, bytes): (&f32, &[u8; 4])| (found - f32::from_le_bytes(*bytes)).abs() <= 1e-4;
    Ok(outputs.slice::<i32>(0)? == [SAMPLE_DIGIT]
        && probabilities.len() == expected.len()
        && probabilities.iter().zip(expected).all(is_close))
}

/// What follows the header of a version 1 .npy file.
const fn npy_data(file: &[u8]) -> &[u8] {
    let header_length = u16::from_le_bytes([file[8], file[9]]) as usize;
    file.split_at(10 + header_length).1
}
