use yuree_compile::Backend;

use crate::harness::{BOTH, assert_mends, call, compile, model, reference, tensor};

#[test]
fn floats_out_of_range_saturate_and_ties_round_away_from_zero() {
    let inputs = [tensor("8xf32", [-1e6, -80.0, -1.25, -0.25, 0.25, 1.25, 80.0, 1e6])];
    for name in ["quantize_int8.tflite", "quantize_uint8.tflite", "quantize_int16.tflite"] {
        let Some(source) = model(name) else { return };
        assert_mends("quantize", &source, BOTH, &inputs, &reference(&source, &inputs));
    }
}

#[test]
fn a_cast_still_wraps() {
    let Some(source) = model("cast.tflite") else { return };
    let module = compile(&source, Backend::Vmla, &[]).unwrap();
    let results = call(&module, Backend::Vmla, &[tensor("2xi32", [32768, -32769])]).unwrap();
    assert_eq!(results[0].view().as_slice::<i16>().unwrap(), [-32768, 32767]);
}
