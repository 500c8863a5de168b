// A stem, an inverted residual block, and a depthwise separable block that halves the image.
func.func @classify(%image: tensor<1x16x16x3xf32>, %stem: tensor<3x3x3x8xf32>, %stem_bias: tensor<8xf32>,
                    %expand: tensor<1x1x8x24xf32>, %filter: tensor<3x3x1x24xf32>, %project: tensor<1x1x24x8xf32>,
                    %shrink: tensor<3x3x1x8xf32>, %mix: tensor<1x1x8x16xf32>, %classifier: tensor<16x10xf32>) -> tensor<1x10xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %six = stablehlo.constant dense<6.0> : tensor<f32>
  %a0 = stablehlo.convolution(%image, %stem) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 2], pad = [[0, 1], [0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x16x16x3xf32>, tensor<3x3x3x8xf32>) -> tensor<1x8x8x8xf32>
  %a1 = chlo.broadcast_add %a0, %stem_bias : (tensor<1x8x8x8xf32>, tensor<8xf32>) -> tensor<1x8x8x8xf32>
  %a = stablehlo.clamp %zero, %a1, %six : (tensor<f32>, tensor<1x8x8x8xf32>, tensor<f32>) -> tensor<1x8x8x8xf32>

  %b0 = stablehlo.convolution(%a, %expand) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x8x8x8xf32>, tensor<1x1x8x24xf32>) -> tensor<1x8x8x24xf32>
  %b1 = stablehlo.clamp %zero, %b0, %six : (tensor<f32>, tensor<1x8x8x24xf32>, tensor<f32>) -> tensor<1x8x8x24xf32>
  %b2 = stablehlo.convolution(%b1, %filter) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 24 : i64}
      : (tensor<1x8x8x24xf32>, tensor<3x3x1x24xf32>) -> tensor<1x8x8x24xf32>
  %b3 = stablehlo.clamp %zero, %b2, %six : (tensor<f32>, tensor<1x8x8x24xf32>, tensor<f32>) -> tensor<1x8x8x24xf32>
  %b4 = stablehlo.convolution(%b3, %project) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x8x8x24xf32>, tensor<1x1x24x8xf32>) -> tensor<1x8x8x8xf32>
  %b = stablehlo.add %a, %b4 : tensor<1x8x8x8xf32>

  %c0 = stablehlo.convolution(%b, %shrink) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 2], pad = [[0, 1], [0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 8 : i64}
      : (tensor<1x8x8x8xf32>, tensor<3x3x1x8xf32>) -> tensor<1x4x4x8xf32>
  %c1 = stablehlo.clamp %zero, %c0, %six : (tensor<f32>, tensor<1x4x4x8xf32>, tensor<f32>) -> tensor<1x4x4x8xf32>
  %c2 = stablehlo.convolution(%c1, %mix) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x4x4x8xf32>, tensor<1x1x8x16xf32>) -> tensor<1x4x4x16xf32>
  %c = stablehlo.clamp %zero, %c2, %six : (tensor<f32>, tensor<1x4x4x16xf32>, tensor<f32>) -> tensor<1x4x4x16xf32>

  %pooled = stablehlo.reduce(%c init: %zero) applies stablehlo.add across dimensions = [1, 2] : (tensor<1x4x4x16xf32>, tensor<f32>) -> tensor<1x16xf32>
  %logits = stablehlo.dot %pooled, %classifier : (tensor<1x16xf32>, tensor<16x10xf32>) -> tensor<1x10xf32>
  %empty = tensor.empty() : tensor<1x10xf32>
  %probabilities = linalg.softmax dimension(1) ins(%logits : tensor<1x10xf32>) outs(%empty : tensor<1x10xf32>) -> tensor<1x10xf32>
  return %probabilities : tensor<1x10xf32>
}
