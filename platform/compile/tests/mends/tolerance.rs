//! The check that stands behind the mends passes rounding, and nothing larger.

use yuree_compile::{Compiler, Job, Reference, Targets};
use yuree_std::HostTensor;

use crate::harness::model;

/// For each of `changes` to the first result, whether it still matches.
fn passes<const N: usize>(name: &str, changes: [fn(&mut HostTensor); N]) -> Option<[bool; N]> {
    let (source, compiler) = (model(name)?, Compiler::default());
    let reference =
        Reference::new(&compiler, &Job::new(&source, Targets::default()).unwrap()).unwrap();
    let trial = reference.seeded_trial(0, 1).unwrap();
    Some(changes.map(|change| {
        let mut results = trial.expected.clone();
        change(&mut results[0]);
        reference.difference(&trial, &results).unwrap().is_none()
    }))
}

fn add(tensor: &mut HostTensor, amount: f32) {
    let first = tensor.view().as_slice::<f32>().unwrap()[0];
    tensor.bytes_mut()[..4].copy_from_slice(&(first + amount).to_le_bytes());
}

#[test]
fn floats_may_differ_in_their_last_digits() {
    let changes =
        [|it: &mut _| add(it, 1e-4), |it: &mut _| add(it, 1e-2), |it: &mut _| add(it, f32::NAN)];
    assert!(passes("resize.tflite", changes).is_none_or(|it| it == [true, false, false]));
}

#[test]
fn a_quantised_result_may_be_a_step_off_and_a_plain_integer_may_not() {
    let step = |it: &mut HostTensor| it.bytes_mut()[0] ^= 1;
    let leap = |it: &mut HostTensor| it.bytes_mut()[0] ^= 32;
    assert!(passes("relu6.tflite", [step, leap]).is_none_or(|it| it == [true, false]));
    assert!(passes("cast.tflite", [step]).is_none_or(|it| it == [false]));
}
