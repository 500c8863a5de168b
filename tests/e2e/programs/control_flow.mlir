// The steps from n to 1 in the Collatz sequence. Each decision reads a kernel's result.
func.func @collatz(%start: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.constant dense<1> : tensor<i32>
  %2 = stablehlo.constant dense<2> : tensor<i32>
  %3 = stablehlo.constant dense<3> : tensor<i32>
  %end:2 = stablehlo.while(%n = %start, %steps = %0) : tensor<i32>, tensor<i32> cond {
    %more = stablehlo.compare GT, %n, %1 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %parity = stablehlo.remainder %n, %2 : tensor<i32>
    %even = stablehlo.compare EQ, %parity, %0 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %next = "stablehlo.if"(%even) ({
      %half = stablehlo.divide %n, %2 : tensor<i32>
      stablehlo.return %half : tensor<i32>
    }, {
      %triple = stablehlo.multiply %n, %3 : tensor<i32>
      %grown = stablehlo.add %triple, %1 : tensor<i32>
      stablehlo.return %grown : tensor<i32>
    }) : (tensor<i1>) -> tensor<i32>
    %counted = stablehlo.add %steps, %1 : tensor<i32>
    stablehlo.return %next, %counted : tensor<i32>, tensor<i32>
  }
  return %end#1 : tensor<i32>
}

func.func @repeat(%matrix: tensor<4x4xf32>, %start: tensor<4xf32>, %times: i32) -> tensor<4xf32> {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %end = scf.for %i = %0 to %times step %1 iter_args(%x = %start) -> tensor<4xf32> : i32 {
    %next = stablehlo.dot %matrix, %x : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %end : tensor<4xf32>
}

func.func @guarded(%x: tensor<4xf32>, %allowed: i32) -> tensor<4xf32> {
  %0 = arith.constant 0 : i32
  %ok = arith.cmpi ne, %allowed, %0 : i32
  cf.assert %ok, "not allowed"
  %y = stablehlo.negate %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
