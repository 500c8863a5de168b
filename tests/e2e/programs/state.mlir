util.global private mutable @total = dense<0.0> : tensor<5xf32>
util.global private mutable @kept : tensor<?xi32>
util.global private mutable @ring = dense<0.0> : tensor<4x3xf32>
util.global private mutable @head = 0 : index
util.global private mutable @window = dense<0.0> : tensor<6x2xf32>

func.func @accumulate(%x: tensor<5xf32>) {
  %old = util.global.load @total : tensor<5xf32>
  %new = arith.addf %old, %x : tensor<5xf32>
  util.global.store %new, @total : tensor<5xf32>
  return
}

func.func @read_total() -> tensor<5xf32> {
  %total = util.global.load @total : tensor<5xf32>
  return %total : tensor<5xf32>
}

// The input itself outlives the call.
func.func @keep(%x: tensor<?xi32>) {
  util.global.store %x, @kept : tensor<?xi32>
  return
}

func.func @square_kept() -> tensor<?xi32> {
  %kept = util.global.load @kept : tensor<?xi32>
  %squares = arith.muli %kept, %kept : tensor<?xi32>
  return %squares : tensor<?xi32>
}

// Overwrites the oldest row of the ring, and gives that row.
func.func @ring_push(%row: tensor<3xf32>) -> tensor<3xf32> {
  %1 = arith.constant 1 : index
  %4 = arith.constant 4 : index
  %ring = util.global.load @ring : tensor<4x3xf32>
  %head = util.global.load @head : index
  %oldest = tensor.extract_slice %ring[%head, 0] [1, 3] [1, 1] : tensor<4x3xf32> to tensor<3xf32>
  %updated = tensor.insert_slice %row into %ring[%head, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<4x3xf32>
  %after = arith.addi %head, %1 : index
  %wrapped = arith.remui %after, %4 : index
  util.global.store %updated, @ring : tensor<4x3xf32>
  util.global.store %wrapped, @head : index
  return %oldest : tensor<3xf32>
}

// Filters the last six samples.
func.func @slide(%samples: tensor<2x2xf32>, %taps: tensor<6xf32>) -> tensor<2xf32> {
  %old = util.global.load @window : tensor<6x2xf32>
  %recent = stablehlo.slice %old [2:6, 0:2] : (tensor<6x2xf32>) -> tensor<4x2xf32>
  %window = stablehlo.concatenate %recent, %samples, dim = 0 : (tensor<4x2xf32>, tensor<2x2xf32>) -> tensor<6x2xf32>
  util.global.store %window, @window : tensor<6x2xf32>
  %filtered = stablehlo.dot %taps, %window : (tensor<6xf32>, tensor<6x2xf32>) -> tensor<2xf32>
  return %filtered : tensor<2xf32>
}
