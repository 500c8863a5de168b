func.func @fill(%height: i32, %width: i32, %value: f32) -> tensor<?x?xf32> {
  %rows = arith.index_cast %height : i32 to index
  %columns = arith.index_cast %width : i32 to index
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %filled = linalg.fill ins(%value : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %filled : tensor<?x?xf32>
}

// Neither the start nor the length of these fills is a multiple of four bytes.
func.func @fill_parts(%bytes: tensor<13xi8>, %halves: tensor<9xi16>) -> (tensor<13xi8>, tensor<9xi16>) {
  %byte = arith.constant dense<-3> : tensor<7xi8>
  %half = arith.constant dense<258> : tensor<5xi16>
  %a = tensor.insert_slice %byte into %bytes[3] [7] [1] : tensor<7xi8> into tensor<13xi8>
  %b = tensor.insert_slice %half into %halves[1] [5] [1] : tensor<5xi16> into tensor<9xi16>
  return %a, %b : tensor<13xi8>, tensor<9xi16>
}

func.func @linspace(%start: f32, %stop: f32, %points: i32) -> tensor<?xf32> {
  %one = arith.constant 1.0 : f32
  %count = arith.index_cast %points : i32 to index
  %length = arith.sitofp %points : i32 to f32
  %gaps = arith.subf %length, %one : f32
  %span = arith.subf %stop, %start : f32
  %step = arith.divf %span, %gaps : f32
  %empty = tensor.empty(%count) : tensor<?xf32>
  %line = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%empty : tensor<?xf32>) {
  ^bb0(%unused: f32):
    %index = linalg.index 0 : index
    %integer = arith.index_cast %index : index to i32
    %position = arith.sitofp %integer : i32 to f32
    %offset = arith.mulf %position, %step : f32
    %point = arith.addf %start, %offset : f32
    linalg.yield %point : f32
  } -> tensor<?xf32>
  return %line : tensor<?xf32>
}
