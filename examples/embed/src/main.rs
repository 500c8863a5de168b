//! Classifies a handwritten digit. Run it with `cargo run --package embed`.

use yuree_core::{Error, Runtime, Tensor};
use yuree_vmla::Vmla;

fn main() -> Result<(), Error> {
    let mut arena = [0; 64 * 1024];
    let mut device = Vmla::new();
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(include_bytes!("../../digits/digits.vmfb"))?;

    let image = Tensor::new(&[8, 8], IMAGE.as_flattened())?;
    let outputs = runtime.call("predict", &[image.into()])?;
    println!("This is a {}.", outputs.slice::<i32>(0)?[0]);
    Ok(())
}

const IMAGE: [[f32; 8]; 8] = [
    [0.0, 0.4, 0.6, 0.6, 0.6, 0.6, 0.3, 0.0],
    [0.0, 0.3, 0.5, 0.5, 0.6, 1.0, 0.2, 0.0],
    [0.0, 0.0, 0.0, 0.0, 0.6, 0.8, 0.0, 0.0],
    [0.0, 0.0, 0.0, 0.0, 1.0, 0.4, 0.0, 0.0],
    [0.0, 0.0, 0.0, 0.4, 1.0, 0.0, 0.0, 0.0],
    [0.0, 0.0, 0.0, 0.8, 0.6, 0.0, 0.0, 0.0],
    [0.0, 0.0, 0.2, 1.0, 0.2, 0.0, 0.0, 0.0],
    [0.0, 0.0, 0.2, 0.6, 0.0, 0.0, 0.0, 0.0],
];
