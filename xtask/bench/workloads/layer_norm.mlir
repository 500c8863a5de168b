// inputs: 128x768 768 768
// Layer normalisation of 128 rows of 768, then GELU.
!all = tensor<128x768xf32>
!rows = tensor<128xf32>
func.func @main(%x: !all, %gain: tensor<768xf32>, %bias: tensor<768xf32>) -> !all {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<768.0> : !rows
  %epsilon = stablehlo.constant dense<1.0e-5> : !rows
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (!all, tensor<f32>) -> !rows
  %mean = stablehlo.divide %sum, %count : !rows
  %means = stablehlo.broadcast_in_dim %mean, dims = [0] : (!rows) -> !all
  %centred = stablehlo.subtract %x, %means : !all
  %squares = stablehlo.multiply %centred, %centred : !all
  %square_sum = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [1] : (!all, tensor<f32>) -> !rows
  %variance = stablehlo.divide %square_sum, %count : !rows
  %padded = stablehlo.add %variance, %epsilon : !rows
  %scale = stablehlo.rsqrt %padded : !rows
  %scales = stablehlo.broadcast_in_dim %scale, dims = [0] : (!rows) -> !all
  %gains = stablehlo.broadcast_in_dim %gain, dims = [1] : (tensor<768xf32>) -> !all
  %biases = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<768xf32>) -> !all
  %normal = stablehlo.multiply %centred, %scales : !all
  %gained = stablehlo.multiply %normal, %gains : !all
  %y = stablehlo.add %gained, %biases : !all

  %half = stablehlo.constant dense<0.5> : !all
  %root_half = stablehlo.constant dense<0.70710678> : !all
  %one = stablehlo.constant dense<1.0> : !all
  %argument = stablehlo.multiply %y, %root_half : !all
  %erf = math.erf %argument : !all
  %gate = stablehlo.add %erf, %one : !all
  %halved = stablehlo.multiply %y, %half : !all
  %result = stablehlo.multiply %halved, %gate : !all
  return %result : !all
}
