//! The smallest module, and a check of its answer.

use yuree_core::{Error, Runtime, Tensor};

pub static MODULE: &[u8] = include_bytes!("../fixtures/multiply.vmfb");

/// Whether the loaded module multiplies as it should.
pub fn is_right(runtime: &mut Runtime<'_>) -> Result<bool, Error> {
    let left = Tensor::new(&[4], &[1.0f32, 2.0, 3.0, 4.0])?;
    let right = Tensor::new(&[4], &[0.5f32, -1.0, 2.5, 8.0])?;
    let outputs = runtime.call("multiply", &[left.into(), right.into()])?;
    Ok(outputs.slice::<f32>(0)? == [0.5, -2.0, 7.5, 32.0])
}
