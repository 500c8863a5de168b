func.func @inference(%x: tensor<2x5x3x6xf32>, %scale: tensor<6xf32>, %offset: tensor<6xf32>,
                     %mean: tensor<6xf32>, %variance: tensor<6xf32>) -> tensor<2x5x3x6xf32> {
  %y = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %mean, %variance) <{epsilon = 1.0e-3 : f32, feature_index = 3 : i64}>
      : (tensor<2x5x3x6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x5x3x6xf32>
  return %y : tensor<2x5x3x6xf32>
}

func.func @training(%x: tensor<16x6xf32>, %scale: tensor<6xf32>, %offset: tensor<6xf32>)
    -> (tensor<16x6xf32>, tensor<6xf32>, tensor<6xf32>) {
  %y, %mean, %variance = "stablehlo.batch_norm_training"(%x, %scale, %offset) <{epsilon = 1.0e-3 : f32, feature_index = 1 : i64}>
      : (tensor<16x6xf32>, tensor<6xf32>, tensor<6xf32>) -> (tensor<16x6xf32>, tensor<6xf32>, tensor<6xf32>)
  return %y, %mean, %variance : tensor<16x6xf32>, tensor<6xf32>, tensor<6xf32>
}
