//! Corners of ONNX that the sweep's oracles cannot draw. The answers are the specification's.

use yuree_compile::{Backend, Error};

use crate::harness::{BOTH, assert_gives, assert_mends, call, compile, model, tensor};

const VMLA: &[Backend] = &[Backend::Vmla];
const CPU: &[Backend] = &[Backend::Cpu];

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
fn a_pad_may_wrap_around() {
    let Some(source) = model("wrap.onnx") else { return };
    let module = compile(&source, Backend::Vmla, &[]).unwrap();
    let results = call(&module, Backend::Vmla, &[tensor("3xf32", [1, 2, 3])]).unwrap();
    assert_eq!(results[0].view().as_slice::<f32>().unwrap(), [3.0, 1.0, 2.0, 3.0, 1.0, 2.0]);
    assert!(compile(&source, Backend::Vmla, &["wrapped_pads"]).is_err(), "the mend is not needed");
}

#[test]
fn a_pad_may_mirror_a_sequence() {
    let Some(source) = model("mirror.onnx") else { return };
    let mirrored = tensor("1x1x9xf32", [4, 3, 2, 1, 2, 3, 4, 3, 2]);
    assert_gives(&source, VMLA, &[tensor("1x1x4xf32", 1..5)], &[mirrored]);
}

#[test]
fn a_determinant_may_have_a_zero_on_the_diagonal() {
    let Some(source) = model("determinant.onnx") else { return };
    assert_mends("determinant", &source, VMLA, &[tensor("2x2xf32", 0..4)], &[tensor("f32", [-2])]);
}

#[test]
fn a_weighted_loss_is_divided_by_its_weights() {
    let Some(source) = model("loss.onnx") else { return };
    // The softmax of each row is 1 and 0, so the losses are 0 and 200.
    let logits = tensor("2x2xf32", [200, 0, 200, 0]);
    let inputs = [logits, tensor("2xi64", [0, 1]), tensor("2xf32", [0.75, 0.25])];
    assert_mends("weighted_losses", &source, VMLA, &inputs, &[tensor("f32", [50])]);
}

#[test]
fn a_scattered_mean_rounds_down() {
    let Some(source) = model("mean.onnx") else { return };
    let inputs = [tensor("1xi64", [-2]), tensor("2xi64", [0, 0]), tensor("2xi64", [-3, -3])];
    assert_mends("scattered_mean", &source, VMLA, &inputs, &[tensor("1xi64", [-3])]);
}

#[test]
fn space_to_depth_can_keep_each_channel_together() {
    let Some(source) = model("depth.onnx") else { return };
    let (image, depths) = (tensor("1x2x2x2xf32", 0..8), tensor("1x8x1x1xf32", 0..8));
    assert_mends("depth_order", &source, VMLA, &[image], &[depths]);
}

#[test]
fn a_box_below_the_score_threshold_is_dropped() {
    let Some(source) = model("boxes.onnx") else { return };
    let boxes = tensor("1x2x4xf32", [0, 0, 1, 1, 2, 2, 3, 3]);
    let inputs = [boxes, tensor("1x1x2xf32", [0.1, 0.9])];
    assert_mends("score_threshold", &source, VMLA, &inputs, &[tensor("1x3xi64", [0, 0, 1])]);
}

#[test]
fn a_scan_with_a_batch_axis_is_refused() {
    let Some(source) = model("scan.onnx") else { return };
    assert!(compile(&source, Backend::Vmla, &[]).unwrap_err().to_string().contains("opset 8"));

    let module = compile(&source, Backend::Vmla, &["batched_scan"]).unwrap();
    let inputs = [tensor("1x1xf32", [1]), tensor("1x2x1xf32", [2, 3])];
    assert!(call(&module, Backend::Vmla, &inputs).is_err(), "the mend is not needed");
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

#[test]
fn zeros_are_quantised_with_a_scale_of_one() {
    let Some(source) = model("flat.onnx") else { return };
    assert_gives(&source, BOTH, &[tensor("2xf32", [0, 0])], &[tensor("f32", [1])]);
}

#[test]
fn a_hamming_window_has_coefficients() {
    let Some(source) = model("hamming.onnx") else { return };
    assert_mends("hamming_window", &source, CPU, &[tensor("i32", [2])], &[tensor("2xf32", [2, 2])]);
}

#[test]
fn the_squares_of_halves_do_not_overflow() {
    let Some(source) = model("lrn.onnx") else { return };
    let (large, one) = (tensor("1x1x1x1xf32", [512]), tensor("1x1x1x1xf32", [1]));
    assert_gives(&source, BOTH, &[large], &[one]);
}

#[test]
fn a_quantised_product_may_have_a_batch() {
    let Some(source) = model("batch.onnx") else { return };
    let (left, right) = (tensor("2x1x2xi8", [2, 3, 4, 5]), tensor("2x2x1xi8", [6, 7, 8, 9]));
    let inputs = [left, right, tensor("f32", [1]), tensor("i8", [1])];
    assert_gives(&source, BOTH, &inputs, &[tensor("2x1x1xi8", [18, 54])]);
}
