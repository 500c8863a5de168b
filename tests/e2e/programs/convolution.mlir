func.func @valid(%x: tensor<2x7x6x3xf32>, %w: tensor<3x2x3x5xf32>) -> tensor<2x5x5x5xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x7x6x3xf32>, tensor<3x2x3x5xf32>) -> tensor<2x5x5x5xf32>
  return %y : tensor<2x5x5x5xf32>
}

func.func @strided_padded(%x: tensor<1x9x8x4xf32>, %w: tensor<3x3x4x8xf32>) -> tensor<1x5x3x8xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 3], pad = [[1, 1], [0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x9x8x4xf32>, tensor<3x3x4x8xf32>) -> tensor<1x5x3x8xf32>
  return %y : tensor<1x5x3x8xf32>
}

func.func @dilated(%x: tensor<1x10x9x2xf32>, %w: tensor<3x2x2x4xf32>) -> tensor<1x6x6x4xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {rhs_dilate = [2, 3]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x10x9x2xf32>, tensor<3x2x2x4xf32>) -> tensor<1x6x6x4xf32>
  return %y : tensor<1x6x6x4xf32>
}

func.func @depthwise_padded(%x: tensor<2x6x5x8xf32>, %w: tensor<3x3x1x8xf32>) -> tensor<2x6x5x8xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 8 : i64}
      : (tensor<2x6x5x8xf32>, tensor<3x3x1x8xf32>) -> tensor<2x6x5x8xf32>
  return %y : tensor<2x6x5x8xf32>
}

func.func @depthwise_strided_dilated(%x: tensor<1x11x10x5xf32>, %w: tensor<3x2x1x5xf32>) -> tensor<1x4x4x5xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 2], rhs_dilate = [2, 2]} {batch_group_count = 1 : i64, feature_group_count = 5 : i64}
      : (tensor<1x11x10x5xf32>, tensor<3x2x1x5xf32>) -> tensor<1x4x4x5xf32>
  return %y : tensor<1x4x4x5xf32>
}

func.func @quantised(%x: tensor<1x6x6x4xi8>, %w: tensor<3x3x4x6xi8>) -> tensor<1x4x4x6xi32> {
  %zeros = arith.constant dense<0> : tensor<1x4x4x6xi32>
  %x_zero = arith.constant -7 : i32
  %w_zero = arith.constant 3 : i32
  %y = linalg.conv_2d_nhwc_hwcf_q ins(%x, %w, %x_zero, %w_zero : tensor<1x6x6x4xi8>, tensor<3x3x4x6xi8>, i32, i32)
      outs(%zeros : tensor<1x4x4x6xi32>) -> tensor<1x4x4x6xi32>
  return %y : tensor<1x4x4x6xi32>
}
