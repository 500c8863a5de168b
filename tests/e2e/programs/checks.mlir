func.func @truth(%value: i32) {
  check.expect_true(%value) : i32
  return
}

func.func @falsehood(%value: i32) {
  check.expect_false(%value) : i32
  return
}

func.func @all_true(%tensor: !hal.buffer_view) {
  %0 = arith.constant 0 : index
  %device = hal.devices.get %0 : !hal.device
  check.expect_all_true<%device>(%tensor) : !hal.buffer_view
  return
}

func.func @equal(%actual: !hal.buffer_view, %expected: !hal.buffer_view) {
  %0 = arith.constant 0 : index
  %device = hal.devices.get %0 : !hal.device
  check.expect_eq<%device>(%actual, %expected) : !hal.buffer_view
  return
}

func.func @square_is_near(%x: tensor<4xf32>, %expected: tensor<4xf32>) {
  %square = arith.mulf %x, %x : tensor<4xf32>
  check.expect_almost_eq(%square, %expected, atol 0.01, rtol 0.1) : tensor<4xf32>
  return
}
