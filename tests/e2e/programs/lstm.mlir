// A batch of 2, with 5 features and 8 units. The weights' last rows are the biases.
!state = tensor<2x8xf32>
!weights = tensor<14x32xf32>

func.func private @cell(%x: tensor<2x5xf32>, %h: !state, %c: !state, %weights: !weights) -> (!state, !state) {
  %ones = stablehlo.constant dense<1.0> : tensor<2x1xf32>
  %joined = stablehlo.concatenate %x, %h, %ones, dim = 1 : (tensor<2x5xf32>, !state, tensor<2x1xf32>) -> tensor<2x14xf32>
  %gates = stablehlo.dot %joined, %weights : (tensor<2x14xf32>, !weights) -> tensor<2x32xf32>
  %i = stablehlo.slice %gates [0:2, 0:8] : (tensor<2x32xf32>) -> !state
  %f = stablehlo.slice %gates [0:2, 8:16] : (tensor<2x32xf32>) -> !state
  %g = stablehlo.slice %gates [0:2, 16:24] : (tensor<2x32xf32>) -> !state
  %o = stablehlo.slice %gates [0:2, 24:32] : (tensor<2x32xf32>) -> !state
  %input = stablehlo.logistic %i : !state
  %forget = stablehlo.logistic %f : !state
  %candidate = stablehlo.tanh %g : !state
  %output = stablehlo.logistic %o : !state
  %kept = stablehlo.multiply %forget, %c : !state
  %added = stablehlo.multiply %input, %candidate : !state
  %next_c = stablehlo.add %kept, %added : !state
  %squashed = stablehlo.tanh %next_c : !state
  %next_h = stablehlo.multiply %output, %squashed : !state
  return %next_h, %next_c : !state, !state
}

func.func @dynamic(%sequence: tensor<?x2x5xf32>, %weights: !weights) -> (tensor<?x2x8xf32>, !state) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : !state
  %steps = tensor.dim %sequence, %0 : tensor<?x2x5xf32>
  %empty = tensor.empty(%steps) : tensor<?x2x8xf32>
  %end:3 = scf.for %t = %0 to %steps step %1 iter_args(%all = %empty, %h = %zeros, %c = %zeros) -> (tensor<?x2x8xf32>, !state, !state) {
    %x = tensor.extract_slice %sequence[%t, 0, 0] [1, 2, 5] [1, 1, 1] : tensor<?x2x5xf32> to tensor<2x5xf32>
    %next:2 = func.call @cell(%x, %h, %c, %weights) : (tensor<2x5xf32>, !state, !state, !weights) -> (!state, !state)
    %more = tensor.insert_slice %next#0 into %all[%t, 0, 0] [1, 2, 8] [1, 1, 1] : !state into tensor<?x2x8xf32>
    scf.yield %more, %next#0, %next#1 : tensor<?x2x8xf32>, !state, !state
  }
  return %end#0, %end#2 : tensor<?x2x8xf32>, !state
}

// Three steps, unrolled.
func.func @static(%x0: tensor<2x5xf32>, %x1: tensor<2x5xf32>, %x2: tensor<2x5xf32>, %weights: !weights) -> (!state, !state) {
  %zeros = arith.constant dense<0.0> : !state
  %h0, %c0 = call @cell(%x0, %zeros, %zeros, %weights) : (tensor<2x5xf32>, !state, !state, !weights) -> (!state, !state)
  %h1, %c1 = call @cell(%x1, %h0, %c0, %weights) : (tensor<2x5xf32>, !state, !state, !weights) -> (!state, !state)
  %h2, %c2 = call @cell(%x2, %h1, %c1, %weights) : (tensor<2x5xf32>, !state, !state, !weights) -> (!state, !state)
  return %h2, %c2 : !state, !state
}
