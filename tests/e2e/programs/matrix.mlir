func.func @matmul(%a: tensor<33x47xf32>, %b: tensor<47x21xf32>) -> tensor<33x21xf32> {
  %c = stablehlo.dot %a, %b
      : (tensor<33x47xf32>, tensor<47x21xf32>) -> tensor<33x21xf32>
  return %c : tensor<33x21xf32>
}

func.func @matvec(%a: tensor<19x64xf32>, %b: tensor<64xf32>) -> tensor<19xf32> {
  %c = stablehlo.dot %a, %b
      : (tensor<19x64xf32>, tensor<64xf32>) -> tensor<19xf32>
  return %c : tensor<19xf32>
}

func.func @transposed(%a: tensor<12x20xf32>, %b: tensor<9x20xf32>) -> tensor<12x9xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<12x20xf32>, tensor<9x20xf32>) -> tensor<12x9xf32>
  return %c : tensor<12x9xf32>
}

func.func @integer(%a: tensor<10x30xi8>, %b: tensor<30x17xi8>) -> tensor<10x17xi32> {
  %c = stablehlo.dot %a, %b
      : (tensor<10x30xi8>, tensor<30x17xi8>) -> tensor<10x17xi32>
  return %c : tensor<10x17xi32>
}

func.func @batched(%a: tensor<3x5x7xf32>, %b: tensor<3x7x4xf32>) -> tensor<3x5x4xf32> {
  %c = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (tensor<3x5x7xf32>, tensor<3x7x4xf32>) -> tensor<3x5x4xf32>
  return %c : tensor<3x5x4xf32>
}

func.func @broadcast(%a: tensor<2x3x5x7xf32>, %b: tensor<7x4xf32>) -> tensor<2x3x5x4xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [3] x [0]
      : (tensor<2x3x5x7xf32>, tensor<7x4xf32>) -> tensor<2x3x5x4xf32>
  return %c : tensor<2x3x5x4xf32>
}

func.func @dynamic(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %c = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (tensor<?x?x?xf32>, tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %c : tensor<?x?x?xf32>
}
