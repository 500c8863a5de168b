// inputs: 45x200 200x150 150x70
// Two layers whose sizes are known only when they run.
!matrix = tensor<?x?xf32>
func.func private @layer(%x: !matrix, %weights: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !matrix
  %columns = tensor.dim %weights, %c1 : !matrix
  %empty = tensor.empty(%rows, %columns) : !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  %sums = linalg.matmul ins(%x, %weights : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %result = arith.maximumf %sums, %zeros : !matrix
  return %result : !matrix
}
func.func @main(%x: !matrix, %first: !matrix, %second: !matrix) -> !matrix {
  %hidden = func.call @layer(%x, %first) : (!matrix, !matrix) -> !matrix
  %result = func.call @layer(%hidden, %second) : (!matrix, !matrix) -> !matrix
  return %result : !matrix
}
