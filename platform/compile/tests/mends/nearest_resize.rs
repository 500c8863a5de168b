use crate::harness::{BOTH, assert_mends, model, reference, tensor};

#[test]
fn each_mode_picks_the_pixels_of_tensorflow_lite_up_and_down() {
    let Some(source) = model("resizes.tflite") else { return };
    let inputs = [tensor("1x3x14x2xf32", 0..84)];
    assert_mends("nearest_resize", &source, BOTH, &inputs, &reference(&source, &inputs));
}
