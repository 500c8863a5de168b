// Reaches many of the HAL's imports with few kernels, in a syntax that every compiler reads.
util.global private mutable @history = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]> : tensor<2x4xf32>

// A dynamic dispatch, and copies into and out of a global that starts as a constant.
func.func @project(%x: tensor<?x2xf32>, %row: tensor<1x4xf32>) -> tensor<?x4xf32> {
  %0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %old = util.global.load @history : tensor<2x4xf32>
  %rows = tensor.dim %x, %0 : tensor<?x2xf32>
  %empty = tensor.empty(%rows) : tensor<?x4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x4xf32>) -> tensor<?x4xf32>
  %y = linalg.matmul ins(%x, %old : tensor<?x2xf32>, tensor<2x4xf32>) outs(%zeros : tensor<?x4xf32>) -> tensor<?x4xf32>
  %last = tensor.extract_slice %old[1, 0] [1, 4] [1, 1] : tensor<2x4xf32> to tensor<1x4xf32>
  %blank = tensor.empty() : tensor<2x4xf32>
  %half = tensor.insert_slice %last into %blank[0, 0] [1, 4] [1, 1] : tensor<1x4xf32> into tensor<2x4xf32>
  %new = tensor.insert_slice %row into %half[1, 0] [1, 4] [1, 1] : tensor<1x4xf32> into tensor<2x4xf32>
  util.global.store %new, @history : tensor<2x4xf32>
  return %y : tensor<?x4xf32>
}

// Reads a kernel's result back to decide how long to loop, and fills a tensor with the count.
func.func @doublings(%start: tensor<2xi32>, %limit: i32) -> (tensor<2xi32>, tensor<5xi32>) {
  %0 = arith.constant 0 : index
  %none = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end:2 = scf.while (%x = %start, %count = %none) : (tensor<2xi32>, i32) -> (tensor<2xi32>, i32) {
    %first = tensor.extract %x[%0] : tensor<2xi32>
    %more = arith.cmpi slt, %first, %limit : i32
    scf.condition(%more) %x, %count : tensor<2xi32>, i32
  } do {
  ^bb0(%x: tensor<2xi32>, %count: i32):
    %doubled = arith.addi %x, %x : tensor<2xi32>
    %counted = arith.addi %count, %one : i32
    scf.yield %doubled, %counted : tensor<2xi32>, i32
  }
  %empty = tensor.empty() : tensor<5xi32>
  %counts = linalg.fill ins(%end#1 : i32) outs(%empty : tensor<5xi32>) -> tensor<5xi32>
  return %end#0, %counts : tensor<2xi32>, tensor<5xi32>
}

func.func @expect_near(%actual: tensor<2xf32>, %expected: tensor<2xf32>) {
  check.expect_almost_eq(%actual, %expected) : tensor<2xf32>
  return
}
