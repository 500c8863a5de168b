// inputs: 24x2x64 64x512 128x512
// An LSTM of 128 cells over 24 steps of 64 features, for a batch of 2.
!state = tensor<2x128xf32>
!gates = tensor<2x512xf32>
func.func @main(%steps: tensor<24x2x64xf32>, %input_weights: tensor<64x512xf32>, %state_weights: tensor<128x512xf32>) -> !state {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c24 = arith.constant 24 : index
  %zeros = stablehlo.constant dense<0.0> : !state
  %damping = stablehlo.constant dense<0.1> : !gates
  %last:2 = scf.for %step = %c0 to %c24 step %c1 iter_args(%hidden = %zeros, %cell = %zeros) -> (!state, !state) {
    %x = tensor.extract_slice %steps[%step, 0, 0] [1, 2, 64] [1, 1, 1] : tensor<24x2x64xf32> to tensor<2x64xf32>
    %from_input = stablehlo.dot %x, %input_weights : (tensor<2x64xf32>, tensor<64x512xf32>) -> !gates
    %from_state = stablehlo.dot %hidden, %state_weights : (!state, tensor<128x512xf32>) -> !gates
    %sum = stablehlo.add %from_input, %from_state : !gates
    %gates = stablehlo.multiply %sum, %damping : !gates
    %i = stablehlo.slice %gates [0:2, 0:128] : (!gates) -> !state
    %f = stablehlo.slice %gates [0:2, 128:256] : (!gates) -> !state
    %g = stablehlo.slice %gates [0:2, 256:384] : (!gates) -> !state
    %o = stablehlo.slice %gates [0:2, 384:512] : (!gates) -> !state
    %admit = stablehlo.logistic %i : !state
    %keep = stablehlo.logistic %f : !state
    %news = stablehlo.tanh %g : !state
    %emit = stablehlo.logistic %o : !state
    %kept = stablehlo.multiply %keep, %cell : !state
    %admitted = stablehlo.multiply %admit, %news : !state
    %next_cell = stablehlo.add %kept, %admitted : !state
    %squashed = stablehlo.tanh %next_cell : !state
    %next_hidden = stablehlo.multiply %emit, %squashed : !state
    scf.yield %next_hidden, %next_cell : !state, !state
  }
  return %last#0 : !state
}
