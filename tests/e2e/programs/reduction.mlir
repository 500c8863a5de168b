func.func @sums(%x: tensor<6x35x9xf32>) -> (tensor<6x35xf32>, tensor<35xf32>, tensor<f32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %inner = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<6x35x9xf32>, tensor<f32>) -> tensor<6x35xf32>
  %outer = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0, 2] : (tensor<6x35x9xf32>, tensor<f32>) -> tensor<35xf32>
  %all = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<6x35x9xf32>, tensor<f32>) -> tensor<f32>
  return %inner, %outer, %all : tensor<6x35xf32>, tensor<35xf32>, tensor<f32>
}

func.func @minimum(%x: tensor<?x?xi32>) -> tensor<?xi32> {
  %most = stablehlo.constant dense<2147483647> : tensor<i32>
  %least = stablehlo.reduce(%x init: %most) applies stablehlo.minimum across dimensions = [1] : (tensor<?x?xi32>, tensor<i32>) -> tensor<?xi32>
  return %least : tensor<?xi32>
}

func.func @argmax(%x: tensor<7x50xf32>) -> tensor<7xi32> {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %first = stablehlo.constant dense<0> : tensor<i32>
  %columns = stablehlo.iota dim = 1 : tensor<7x50xi32>
  %best:2 = stablehlo.reduce(%x init: %lowest), (%columns init: %first) across dimensions = [1]
      : (tensor<7x50xf32>, tensor<7x50xi32>, tensor<f32>, tensor<i32>) -> (tensor<7xf32>, tensor<7xi32>)
    reducer(%a: tensor<f32>, %b: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {
    %keep = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %value = stablehlo.select %keep, %a, %b : tensor<i1>, tensor<f32>
    %index = stablehlo.select %keep, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %value, %index : tensor<f32>, tensor<i32>
  }
  return %best#1 : tensor<7xi32>
}

func.func @max_pool(%x: tensor<1x9x8x5xf32>) -> tensor<1x5x4x5xf32> {
  %start = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %start) <{
    window_dimensions = array<i64: 1, 3, 3, 1>, window_strides = array<i64: 1, 2, 2, 1>,
    padding = dense<[[0, 0], [1, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>
  }> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<1x9x8x5xf32>, tensor<f32>) -> tensor<1x5x4x5xf32>
  return %y : tensor<1x5x4x5xf32>
}

func.func @average_pool(%x: tensor<2x6x9x4xf32>) -> tensor<2x3x3x4xf32> {
  %start = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %start) <{
    window_dimensions = array<i64: 1, 2, 3, 1>, window_strides = array<i64: 1, 2, 3, 1>
  }> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<2x6x9x4xf32>, tensor<f32>) -> tensor<2x3x3x4xf32>
  %count = stablehlo.constant dense<6.0> : tensor<2x3x3x4xf32>
  %mean = stablehlo.divide %y, %count : tensor<2x3x3x4xf32>
  return %mean : tensor<2x3x3x4xf32>
}
