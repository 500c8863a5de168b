// inputs: 67x131 131x97 67x13
// Products and a transpose whose sizes are all prime, so that no tile is whole.
func.func @main(%a: tensor<67x131xf32>, %b: tensor<131x97xf32>, %c: tensor<67x13xf32>) -> tensor<97x13xf32> {
  %product = stablehlo.dot %a, %b : (tensor<67x131xf32>, tensor<131x97xf32>) -> tensor<67x97xf32>
  %squashed = stablehlo.tanh %product : tensor<67x97xf32>
  %turned = stablehlo.transpose %squashed, dims = [1, 0] : (tensor<67x97xf32>) -> tensor<97x67xf32>
  %result = stablehlo.dot %turned, %c : (tensor<97x67xf32>, tensor<67x13xf32>) -> tensor<97x13xf32>
  return %result : tensor<97x13xf32>
}
