//! Corners of ONNX that the sweep's oracles cannot draw. The answers are the specification's.

use yuree_compile::{Backend, Error};

use crate::harness::{assert_mends, call, compile, model, tensor};

const VMLA: &[Backend] = &[Backend::Vmla];

#[test]
fn a_cast_to_an_8_bit_float_saturates() {
    let Some(source) = model("float8.onnx") else { return };
    let inputs = [tensor("3xf32", [1.0, 1e6, -500.0]), tensor("1xf8E4M3FN", [0])];
    assert_mends("cast_saturation", &source, VMLA, &inputs, &[tensor("3xf32", [1, 448, -448])]);
}

#[test]
fn a_pad_may_crop_more_than_there_is() {
    let Some(source) = model("pad.onnx") else { return };
    let inputs = [tensor("3xf32", [1, 2, 3]), tensor("2xi64", [-4, 2])];
    assert_mends("negative_pads", &source, VMLA, &inputs, &[tensor("1xf32", [0])]);
}

#[test]
fn an_lstm_with_lengths_is_refused() {
    let Some(source) = model("lstm.onnx") else { return };
    let refusal = compile(&source, Backend::Vmla, &[]).unwrap_err();
    assert!(matches!(refusal, Error::Refused(why) if why.contains("sequence_lens")));

    // A step past the sequence's end should give zero.
    let module = compile(&source, Backend::Vmla, &["recurrent_options"]).unwrap();
    let inputs = [tensor("2x1x1xf32", [1, 1]), tensor("1xi32", [1])];
    let results = call(&module, Backend::Vmla, &inputs).unwrap();
    assert_ne!(results[0].view().as_slice::<f32>().unwrap()[1], 0.0, "the mend is not needed");
}

#[test]
fn an_input_that_is_only_given_another_sign_is_refused() {
    let Some(source) = model("resigned.onnx") else { return };
    assert!(compile(&source, Backend::Vmla, &[]).unwrap_err().to_string().contains("sign"));
}
