// A stem with max pooling, an identity block, and a block that halves the image.
func.func @classify(%image: tensor<2x16x16x3xf32>, %stem: tensor<3x3x3x8xf32>, %first: tensor<3x3x8x8xf32>,
                    %second: tensor<3x3x8x8xf32>, %shrink: tensor<3x3x8x16xf32>, %last: tensor<3x3x16x16xf32>,
                    %shortcut: tensor<1x1x8x16xf32>, %classifier: tensor<16x10xf32>) -> tensor<2x10xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %a0 = stablehlo.convolution(%image, %stem) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x16x16x3xf32>, tensor<3x3x3x8xf32>) -> tensor<2x16x16x8xf32>
  %a = "stablehlo.reduce_window"(%a0, %zero) <{window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%one: tensor<f32>, %other: tensor<f32>):
    %greater = stablehlo.maximum %one, %other : tensor<f32>
    stablehlo.return %greater : tensor<f32>
  }) : (tensor<2x16x16x8xf32>, tensor<f32>) -> tensor<2x8x8x8xf32>

  %b0 = stablehlo.convolution(%a, %first) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x8x8x8xf32>, tensor<3x3x8x8xf32>) -> tensor<2x8x8x8xf32>
  %b1 = chlo.broadcast_maximum %b0, %zero : (tensor<2x8x8x8xf32>, tensor<f32>) -> tensor<2x8x8x8xf32>
  %b2 = stablehlo.convolution(%b1, %second) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x8x8x8xf32>, tensor<3x3x8x8xf32>) -> tensor<2x8x8x8xf32>
  %b3 = stablehlo.add %a, %b2 : tensor<2x8x8x8xf32>
  %b = chlo.broadcast_maximum %b3, %zero : (tensor<2x8x8x8xf32>, tensor<f32>) -> tensor<2x8x8x8xf32>

  %c0 = stablehlo.convolution(%b, %shrink) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 2], pad = [[0, 1], [0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x8x8x8xf32>, tensor<3x3x8x16xf32>) -> tensor<2x4x4x16xf32>
  %c1 = chlo.broadcast_maximum %c0, %zero : (tensor<2x4x4x16xf32>, tensor<f32>) -> tensor<2x4x4x16xf32>
  %c2 = stablehlo.convolution(%c1, %last) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x4x4x16xf32>, tensor<3x3x16x16xf32>) -> tensor<2x4x4x16xf32>
  %c3 = stablehlo.convolution(%b, %shortcut) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x8x8x8xf32>, tensor<1x1x8x16xf32>) -> tensor<2x4x4x16xf32>
  %c4 = stablehlo.add %c2, %c3 : tensor<2x4x4x16xf32>
  %c = chlo.broadcast_maximum %c4, %zero : (tensor<2x4x4x16xf32>, tensor<f32>) -> tensor<2x4x4x16xf32>

  %pooled = stablehlo.reduce(%c init: %zero) applies stablehlo.add across dimensions = [1, 2] : (tensor<2x4x4x16xf32>, tensor<f32>) -> tensor<2x16xf32>
  %logits = stablehlo.dot %pooled, %classifier : (tensor<2x16xf32>, tensor<16x10xf32>) -> tensor<2x10xf32>
  %empty = tensor.empty() : tensor<2x10xf32>
  %probabilities = linalg.softmax dimension(1) ins(%logits : tensor<2x10xf32>) outs(%empty : tensor<2x10xf32>) -> tensor<2x10xf32>
  return %probabilities : tensor<2x10xf32>
}
