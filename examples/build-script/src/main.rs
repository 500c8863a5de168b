//! Runs a model on a ramp of real numbers. Its sizes, scales and arena all come from the model.

#![no_std]
#![no_main]

use semihosting::{print, println, process};
use yuree_vmla::{Model, ModelError};

mod model {
    include!(concat!(env!("OUT_DIR"), "/model.rs"));
}

fn print_scores() -> Result<(), ModelError> {
    let mut arena = [0; model::ARENA_BYTES];
    let mut model = Model::new(model::PROGRAM, &mut arena)?;
    let program = model.program();
    let steps = [program.inputs().next(), program.outputs().next()];
    let [input, output] = steps.map(|port| port?.quantisation()).map(|it| it.expect("a scale"));

    let features = model.input_mut::<i8>(0)?;
    let count = features.len() as f32;
    for (at, feature) in features.iter_mut().enumerate() {
        *feature = input.quantise(at as f32 / count);
    }
    model.run()?;

    print!("scores:");
    for &score in model.output::<i8>(0)? {
        print!(" {:.2}", output.dequantise(score));
    }
    println!();
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let outcome = print_scores().inspect_err(|error| println!("{error}"));
    process::exit(outcome.is_err().into())
}
