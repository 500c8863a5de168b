func.func @abs(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = stablehlo.abs %x : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @add(%x: tensor<?x3x?xi32>, %y: tensor<?x3x?xi32>) -> tensor<?x3x?xi32> {
  %sum = stablehlo.add %x, %y : tensor<?x3x?xi32>
  return %sum : tensor<?x3x?xi32>
}

func.func @select_scalar(%x: tensor<?x?xf32>, %indices: tensor<i32>) -> tensor<?xf32> {
  %y = "stablehlo.torch_index_select"(%x, %indices) <{dim = 0 : i64, batch_dims = 0 : i64}>
      : (tensor<?x?xf32>, tensor<i32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @select_vector(%x: tensor<?x?xf32>, %indices: tensor<?xi32>) -> tensor<?x?xf32> {
  %y = "stablehlo.torch_index_select"(%x, %indices) <{dim = 0 : i64, batch_dims = 0 : i64}>
      : (tensor<?x?xf32>, tensor<?xi32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @select_high_rank(%x: tensor<?x?x?xf32>, %indices: tensor<?x?xi32>) -> tensor<?x?x?x?xf32> {
  %y = "stablehlo.torch_index_select"(%x, %indices) <{dim = 1 : i64, batch_dims = 0 : i64}>
      : (tensor<?x?x?xf32>, tensor<?x?xi32>) -> tensor<?x?x?x?xf32>
  return %y : tensor<?x?x?x?xf32>
}

func.func @select_negative_dimension(%x: tensor<?x?x?xf32>, %indices: tensor<?xi32>) -> tensor<?x?x?xf32> {
  %y = "stablehlo.torch_index_select"(%x, %indices) <{dim = -1 : i64, batch_dims = 0 : i64}>
      : (tensor<?x?x?xf32>, tensor<?xi32>) -> tensor<?x?x?xf32>
  return %y : tensor<?x?x?xf32>
}
