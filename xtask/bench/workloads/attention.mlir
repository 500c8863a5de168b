// inputs: 4x64x32 4x64x32 4x64x32
// Scaled dot-product attention: 4 heads, 64 tokens, 32 channels each.
!tokens = tensor<4x64x32xf32>
!scores = tensor<4x64x64xf32>
!rows = tensor<4x64xf32>
func.func @main(%query: !tokens, %key: !tokens, %value: !tokens) -> !tokens {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %scale = stablehlo.constant dense<0.17677669> : !scores
  %products = stablehlo.dot_general %query, %key, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (!tokens, !tokens) -> !scores
  %scores = stablehlo.multiply %products, %scale : !scores
  %peak = stablehlo.reduce(%scores init: %lowest) applies stablehlo.maximum across dimensions = [2] : (!scores, tensor<f32>) -> !rows
  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0, 1] : (!rows) -> !scores
  %shifted = stablehlo.subtract %scores, %peaks : !scores
  %powers = stablehlo.exponential %shifted : !scores
  %total = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [2] : (!scores, tensor<f32>) -> !rows
  %totals = stablehlo.broadcast_in_dim %total, dims = [0, 1] : (!rows) -> !scores
  %weights = stablehlo.divide %powers, %totals : !scores
  %result = stablehlo.dot_general %weights, %value, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (!scores, !tokens) -> !tokens
  return %result : !tokens
}
