//! The forms that real ONNX exports have, against onnxruntime.

use yuree_compile::Backend::{Cpu, Vmla};

use crate::harness::{assert_gives, assert_matches, call, compile, model, reference, tensor};

#[test]
fn convolutions_and_pools_take_a_dynamic_batch() {
    let Some(source) = model("images.onnx") else { return };
    assert_matches(&source, Vmla, &["batch=?"]);
}

#[test]
fn convolutions_in_tiles_stay_within_their_stated_error() {
    let Some(source) = model("tiles.onnx") else { return };
    let module = assert_matches(&source, Vmla, &["batch=?"]);
    let pixels = (0..48 * 25 * 28).map(|at| (f64::from(at).powi(2) * 0.37).sin());
    let inputs = [tensor("1x48x25x28xf32", pixels)];
    let (actual, expected) = (call(&module, Vmla, &inputs).unwrap(), reference(&source, &inputs));
    let [actual, expected] = [&actual, &expected].map(|it| it[0].view().as_slice::<f32>().unwrap());
    let errors = actual.iter().zip(expected).map(|(a, b)| (a - b).abs());
    let largest = expected.iter().fold(0.0, |most, it| it.abs().max(most));
    assert!(errors.fold(0.0, f32::max) < 1e-5 * largest);
}

#[test]
fn quantised_weights_stay_bytes() {
    for name in ["qdq_int8.onnx", "qdq_uint8.onnx", "qoperator.onnx", "dynamic.onnx"] {
        let Some(source) = model(name) else { return };
        // Each has about 140,000 weights.
        let size = assert_matches(&source, Vmla, &[]).len();
        assert!(size < 240_000, "{name} takes {size} bytes");
    }
}

#[test]
fn quantised_operators_run_on_other_drivers_too() {
    let Some(source) = model("qoperator.onnx") else { return };
    assert_matches(&source, Cpu, &[]);
}

#[test]
fn both_branches_of_a_decoder_share_one_table_of_embeddings() {
    let Some(source) = model("merged.onnx") else { return };
    let size = assert_matches(&source, Vmla, &[]).len();
    assert!(size < 2048 * 64 * 4 * 3 / 2, "it takes {size} bytes");
}

#[test]
fn recurrent_layers_run_in_either_direction_for_any_length() {
    let Some(source) = model("recurrent.onnx") else { return };
    assert_matches(&source, Vmla, &["steps=?"]);
    assert_matches(&source, Vmla, &["steps=19"]);
}

#[test]
fn a_transposed_convolution_may_be_padded_unevenly() {
    let Some(source) = model("uneven.onnx") else { return };
    assert_matches(&source, Vmla, &[]);
}

#[test]
fn operators_that_are_functions_are_written_out() {
    let Some(source) = model("functions.onnx") else { return };
    assert_matches(&source, Vmla, &[]);
}

#[test]
fn an_input_of_unknown_rank_takes_the_shape_that_it_is_given() {
    let Some(source) = model("unnamed.onnx") else { return };
    assert!(compile(&source, Vmla, &[]).unwrap_err().to_string().contains("input b[...] has"));
    assert_matches(&source, Vmla, &["a=?x3", "b=2x3x?"]);
}

#[test]
fn a_model_of_halves_keeps_its_types() {
    let Some(source) = model("halves.onnx") else { return };
    assert_matches(&source, Vmla, &["batch=?"]);
}

#[test]
fn narrower_floats_round_to_even_and_keep_their_edges() {
    let Some(source) = model("narrowings.onnx") else { return };
    let ties = ["2049", "-2051", "16777217", "16777219", "8.940696716308594e-08"];
    let edges = ["-0.0", "65519", "65520", "1e-40", "-1e39", "inf", "1e-300"];
    let inputs = [tensor("12xf64", ties.into_iter().chain(edges))];
    let mut expected = reference(&source, &inputs);
    // onnxruntime drops a pair of casts that it takes for a round trip.
    let back =
        ["2048", "-2052", "inf", "inf", "1.1920929e-07", "-0.0", "65504", "inf", "0", "-inf"];
    expected[2] = tensor("12xf32", back.into_iter().chain(["inf", "0"]));
    assert_gives(&source, &[Vmla], &inputs, &expected);
}
