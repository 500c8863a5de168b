// inputs: 1x24x400 48x24x5
// A dilated 1-D convolution over 400 samples, channels first.
!out = tensor<1x48x392xf32>
func.func @main(%signal: tensor<1x24x400xf32>, %filters: tensor<48x24x5xf32>) -> !out {
  %zeros = arith.constant dense<0.0> : !out
  %result = linalg.conv_1d_ncw_fcw {dilations = dense<2> : tensor<1xi64>, strides = dense<1> : tensor<1xi64>}
      ins(%signal, %filters : tensor<1x24x400xf32>, tensor<48x24x5xf32>) outs(%zeros : !out) -> !out
  return %result : !out
}
