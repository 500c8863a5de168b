use crate::harness::{BOTH, assert_mends, model, reference, tensor};

#[test]
fn negative_biases_stay_negative_even_when_all_are_equal() {
    for name in ["biases.tflite", "equal_biases.tflite"] {
        let Some(source) = model(name) else { return };
        let inputs = [tensor("1x16xi16", (-8..8).map(|it| it * 300))];
        assert_mends("i48_constants", &source, BOTH, &inputs, &reference(&source, &inputs));
    }
}
