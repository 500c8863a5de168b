!matrix = tensor<?x?xf32>
!vector = tensor<?xf32>

func.func private @dense(%x: !matrix, %weights: !matrix, %bias: !vector) -> !matrix {
  %0 = arith.constant 0 : index
  %rows = tensor.dim %x, %0 : !matrix
  %columns = tensor.dim %bias, %0 : !vector
  %empty = tensor.empty(%rows, %columns) : !matrix
  %biases = linalg.broadcast ins(%bias : !vector) outs(%empty : !matrix) dimensions = [0]
  %y = linalg.matmul ins(%x, %weights : !matrix, !matrix) outs(%biases : !matrix) -> !matrix
  return %y : !matrix
}

func.func @with_sigmoid(%x: !matrix, %w1: !matrix, %b1: !vector, %w2: !matrix, %b2: !vector) -> !matrix {
  %sums = call @dense(%x, %w1, %b1) : (!matrix, !matrix, !vector) -> !matrix
  %hidden = stablehlo.logistic %sums : !matrix
  %y = call @dense(%hidden, %w2, %b2) : (!matrix, !matrix, !vector) -> !matrix
  return %y : !matrix
}

func.func @with_relu(%x: !matrix, %w1: !matrix, %b1: !vector, %w2: !matrix, %b2: !vector) -> !matrix {
  %zero = arith.constant 0.0 : f32
  %sums = call @dense(%x, %w1, %b1) : (!matrix, !matrix, !vector) -> !matrix
  %hidden = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%sums : !matrix) {
  ^bb0(%sum: f32):
    %kept = arith.maximumf %sum, %zero : f32
    linalg.yield %kept : f32
  } -> !matrix
  %y = call @dense(%hidden, %w2, %b2) : (!matrix, !matrix, !vector) -> !matrix
  return %y : !matrix
}
