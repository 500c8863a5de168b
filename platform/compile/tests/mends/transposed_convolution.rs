use yuree_compile::Backend;

use crate::harness::{assert_mends, mlir, tensor};

/// Three taps of 1, with a stride of 2.
const PROGRAM: &str = r#"func.func @main(%x: tensor<1x1x2x1xf32>) -> tensor<1x1x5x1xf32> {
  %taps = "tosa.const"() {values = dense<1.0> : tensor<1x1x3x1xf32>} : () -> tensor<1x1x3x1xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = "tosa.transpose_conv2d"(%x, %taps, %zero, %zero, %zero)
      {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>}
      : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x1x5x1xf32>
  return %y : tensor<1x1x5x1xf32>
}"#;

#[test]
fn an_infinity_reaches_only_the_results_that_it_is_part_of() {
    let Some(source) = mlir(PROGRAM) else { return };
    let inputs = [tensor("1x1x2x1xf32", ["inf", "2"])];
    let expected = [tensor("1x1x5x1xf32", ["inf", "inf", "inf", "2", "2"])];
    assert_mends("transposed_convolution", &source, &[Backend::Vmla], &inputs, &expected);
}
