use crate::harness::{BOTH, assert_mends, mlir, tensor};

/// Each of two sums is the input plus its bias.
fn program(biases: &str) -> String {
    format!(
        r#"func.func @main(%x: tensor<1x1x1x1xi16>) -> tensor<1x1x1x2xi32> {{
  %weights = "tosa.const"() {{values = dense<1> : tensor<2x1x1x1xi8>}} : () -> tensor<2x1x1x1xi8>
  %biases = "tosa.const"() {{values = dense<{biases}> : tensor<2xi48>}} : () -> tensor<2xi48>
  %zero8 = "tosa.const"() {{values = dense<0> : tensor<1xi8>}} : () -> tensor<1xi8>
  %zero16 = "tosa.const"() {{values = dense<0> : tensor<1xi16>}} : () -> tensor<1xi16>
  %zero32 = "tosa.const"() {{values = dense<0> : tensor<1xi32>}} : () -> tensor<1xi32>
  %zero48 = "tosa.const"() {{values = dense<0> : tensor<1xi48>}} : () -> tensor<1xi48>
  %factor = "tosa.const"() {{values = dense<16384> : tensor<1xi16>}} : () -> tensor<1xi16>
  %shift = "tosa.const"() {{values = dense<40> : tensor<1xi8>}} : () -> tensor<1xi8>
  %sums = "tosa.conv2d"(%x, %weights, %biases, %zero16, %zero8) {{acc_type = i48,
      dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}}
      : (tensor<1x1x1x1xi16>, tensor<2x1x1x1xi8>, tensor<2xi48>, tensor<1xi16>, tensor<1xi8>)
      -> tensor<1x1x1x2xi48>
  %y = "tosa.rescale"(%sums, %factor, %shift, %zero48, %zero32) {{input_unsigned = false,
      output_unsigned = false, per_channel = false, scale32 = false,
      rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>}}
      : (tensor<1x1x1x2xi48>, tensor<1xi16>, tensor<1xi8>, tensor<1xi48>, tensor<1xi32>)
      -> tensor<1x1x1x2xi32>
  return %y : tensor<1x1x1x2xi32>
}}"#
    )
}

#[test]
fn negative_biases_stay_negative_even_when_all_are_equal() {
    // The result counts steps of 2^26.
    for steps in [[-9_i64, 7], [-5, -5]] {
        let Some(source) = mlir(&program(&format!("{:?}", steps.map(|it| it << 26)))) else {
            return;
        };
        let (inputs, expected) = ([tensor("1x1x1x1xi16", [3])], [tensor("1x1x1x2xi32", steps)]);
        assert_mends("i48_constants", &source, BOTH, &inputs, &expected);
    }
}
