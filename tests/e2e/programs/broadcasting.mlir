func.func @scalar(%x: tensor<3x5xf32>, %y: tensor<f32>) -> tensor<3x5xf32> {
  %sum = chlo.broadcast_add %x, %y : (tensor<3x5xf32>, tensor<f32>) -> tensor<3x5xf32>
  return %sum : tensor<3x5xf32>
}

func.func @both_sides(%x: tensor<4x1x5xi32>, %y: tensor<3x1xi32>) -> tensor<4x3x5xi32> {
  %product = chlo.broadcast_multiply %x, %y : (tensor<4x1x5xi32>, tensor<3x1xi32>) -> tensor<4x3x5xi32>
  return %product : tensor<4x3x5xi32>
}

func.func @permuted(%x: tensor<2x3xf32>) -> tensor<3x4x2xf32> {
  %y = stablehlo.broadcast_in_dim %x, dims = [2, 0] : (tensor<2x3xf32>) -> tensor<3x4x2xf32>
  return %y : tensor<3x4x2xf32>
}

func.func @dynamic_row(%x: tensor<?x?xf32>, %row: tensor<?xf32>) -> tensor<?x?xf32> {
  %sum = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%row : tensor<?xf32>) outs(%x : tensor<?x?xf32>) {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    linalg.yield %c : f32
  } -> tensor<?x?xf32>
  return %sum : tensor<?x?xf32>
}
