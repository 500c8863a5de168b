// Gradient descent on the squared error of tanh(x w1) w2, for batches of 16.
!w1 = tensor<3x8xf32>
!w2 = tensor<8xf32>
!hidden = tensor<16x8xf32>

util.global private mutable @w1 = dense<0.0> : !w1
util.global private mutable @w2 = dense<0.0> : !w2

func.func @set_weights(%w1: !w1, %w2: !w2) {
  util.global.store %w1, @w1 : !w1
  util.global.store %w2, @w2 : !w2
  return
}

func.func @get_weights() -> (!w1, !w2) {
  %w1 = util.global.load @w1 : !w1
  %w2 = util.global.load @w2 : !w2
  return %w1, %w2 : !w1, !w2
}

// Gives the loss before the step.
func.func @step(%x: tensor<16x3xf32>, %target: tensor<16xf32>) -> tensor<f32> {
  %w1, %w2 = call @get_weights() : () -> (!w1, !w2)
  %sums = stablehlo.dot %x, %w1 : (tensor<16x3xf32>, !w1) -> !hidden
  %hidden = stablehlo.tanh %sums : !hidden
  %y = stablehlo.dot %hidden, %w2 : (!hidden, !w2) -> tensor<16xf32>
  %error = stablehlo.subtract %y, %target : tensor<16xf32>
  %loss = stablehlo.dot %error, %error : (tensor<16xf32>, tensor<16xf32>) -> tensor<f32>

  %rate = stablehlo.constant dense<0.01> : tensor<16xf32>
  %dy = stablehlo.multiply %error, %rate : tensor<16xf32>
  %dw2 = stablehlo.dot %dy, %hidden : (tensor<16xf32>, !hidden) -> !w2
  %dhidden = stablehlo.dot_general %dy, %w2, contracting_dims = [] x [] : (tensor<16xf32>, !w2) -> !hidden
  %ones = stablehlo.constant dense<1.0> : !hidden
  %squares = stablehlo.multiply %hidden, %hidden : !hidden
  %slope = stablehlo.subtract %ones, %squares : !hidden
  %dsums = stablehlo.multiply %dhidden, %slope : !hidden
  %dw1 = stablehlo.dot_general %x, %dsums, contracting_dims = [0] x [0] : (tensor<16x3xf32>, !hidden) -> !w1

  %next_w1 = stablehlo.subtract %w1, %dw1 : !w1
  %next_w2 = stablehlo.subtract %w2, %dw2 : !w2
  call @set_weights(%next_w1, %next_w2) : (!w1, !w2) -> ()
  return %loss : tensor<f32>
}
