func.func @gather(%table: tensor<6x5x4xf32>, %positions: tensor<7x2xi32>) -> tensor<7x4xf32> {
  %rows = "stablehlo.gather"(%table, %positions) <{
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 1, 4>
  }> : (tensor<6x5x4xf32>, tensor<7x2xi32>) -> tensor<7x4xf32>
  return %rows : tensor<7x4xf32>
}

func.func @scatter_add(%table: tensor<5x3xi32>, %positions: tensor<9x1xi32>, %rows: tensor<9x3xi32>) -> tensor<5x3xi32> {
  %updated = "stablehlo.scatter"(%table, %positions, %rows) <{
    scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>
  }> ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    %sum = stablehlo.add %old, %new : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) : (tensor<5x3xi32>, tensor<9x1xi32>, tensor<9x3xi32>) -> tensor<5x3xi32>
  return %updated : tensor<5x3xi32>
}

func.func @pad(%x: tensor<3x4xf32>, %value: tensor<f32>) -> tensor<6x9xf32> {
  %y = stablehlo.pad %x, %value, low = [1, 2], high = [2, 0], interior = [0, 1] : (tensor<3x4xf32>, tensor<f32>) -> tensor<6x9xf32>
  return %y : tensor<6x9xf32>
}

func.func @tile(%x: tensor<3x5xf32>) -> tensor<6x20xf32> {
  %copies = stablehlo.broadcast_in_dim %x, dims = [1, 3] : (tensor<3x5xf32>) -> tensor<2x3x4x5xf32>
  %y = stablehlo.reshape %copies : (tensor<2x3x4x5xf32>) -> tensor<6x20xf32>
  return %y : tensor<6x20xf32>
}

func.func @transpose(%x: tensor<3x17x2x9xf32>) -> tensor<9x3x2x17xf32> {
  %y = stablehlo.transpose %x, dims = [3, 0, 2, 1] : (tensor<3x17x2x9xf32>) -> tensor<9x3x2x17xf32>
  return %y : tensor<9x3x2x17xf32>
}

func.func @reverse(%x: tensor<4x3x11xi32>) -> tensor<4x3x11xi32> {
  %y = stablehlo.reverse %x, dims = [0, 2] : tensor<4x3x11xi32>
  return %y : tensor<4x3x11xi32>
}

func.func @slice_and_join(%x: tensor<8x9xf32>, %y: tensor<3x2xf32>) -> tensor<3x6xf32> {
  %part = stablehlo.slice %x [1:8:3, 1:9:2] : (tensor<8x9xf32>) -> tensor<3x4xf32>
  %joined = stablehlo.concatenate %y, %part, dim = 1 : (tensor<3x2xf32>, tensor<3x4xf32>) -> tensor<3x6xf32>
  return %joined : tensor<3x6xf32>
}
