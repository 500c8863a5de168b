func.func @sort_rows(%keys: tensor<3x21xf32>, %values: tensor<3x21xi32>) -> (tensor<3x21xf32>, tensor<3x21xi32>) {
  %sorted:2 = "stablehlo.sort"(%keys, %values) <{dimension = 1 : i64}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<3x21xf32>, tensor<3x21xi32>) -> (tensor<3x21xf32>, tensor<3x21xi32>)
  return %sorted#0, %sorted#1 : tensor<3x21xf32>, tensor<3x21xi32>
}
