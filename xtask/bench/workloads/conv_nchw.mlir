// inputs: 1x16x32x32 32x16x3x3 32x3x3
// Channels first, as PyTorch exports it: a 3x3 convolution, ReLU, a depthwise one and max pooling.
!wide = tensor<1x32x30x30xf32>
!narrow = tensor<1x32x28x28xf32>
!out = tensor<1x32x14x14xf32>
func.func @main(%image: tensor<1x16x32x32xf32>, %filters: tensor<32x16x3x3xf32>, %depthwise: tensor<32x3x3xf32>) -> !out {
  %wide_zeros = arith.constant dense<0.0> : !wide
  %narrow_zeros = arith.constant dense<0.0> : !narrow
  %lowest = arith.constant dense<0xFF800000> : !out
  %window = tensor.empty() : tensor<2x2xf32>
  %sums = linalg.conv_2d_nchw_fchw {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      ins(%image, %filters : tensor<1x16x32x32xf32>, tensor<32x16x3x3xf32>) outs(%wide_zeros : !wide) -> !wide
  %active = arith.maximumf %sums, %wide_zeros : !wide
  %mixed = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      ins(%active, %depthwise : !wide, tensor<32x3x3xf32>) outs(%narrow_zeros : !narrow) -> !narrow
  %result = linalg.pooling_nchw_max {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>}
      ins(%mixed, %window : !narrow, tensor<2x2xf32>) outs(%lowest : !out) -> !out
  return %result : !out
}
