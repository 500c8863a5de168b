!strings = !util.list<!util.buffer>

func.func private @strings.i32_to_string(i32) -> !util.buffer
func.func private @strings.i64_to_string(i64) -> !util.buffer
func.func private @strings.f32_to_string(f32) -> !util.buffer
func.func private @strings.tensor_to_string(!hal.buffer_view) -> !util.buffer
func.func private @strings.tensor_to_strings(!hal.buffer_view) -> !strings
func.func private @strings.gather(!strings, tensor<?xi32>) -> !strings
func.func private @strings.concat(!strings) -> !util.buffer
func.func private @strings.print(!util.buffer)

func.func @numbers(%integer: i32, %float: f32) -> (!util.buffer, !util.buffer, !util.buffer) {
  %wide = arith.extsi %integer : i32 to i64
  %square = arith.muli %wide, %wide : i64
  %a = call @strings.i32_to_string(%integer) : (i32) -> !util.buffer
  %b = call @strings.i64_to_string(%square) : (i64) -> !util.buffer
  %c = call @strings.f32_to_string(%float) : (f32) -> !util.buffer
  return %a, %b, %c : !util.buffer, !util.buffer, !util.buffer
}

func.func @describe(%tensor: !hal.buffer_view) -> !util.buffer {
  %text = call @strings.tensor_to_string(%tensor) : (!hal.buffer_view) -> !util.buffer
  return %text : !util.buffer
}

func.func @join_elements(%tensor: !hal.buffer_view) -> !util.buffer {
  %elements = call @strings.tensor_to_strings(%tensor) : (!hal.buffer_view) -> !strings
  %text = call @strings.concat(%elements) : (!strings) -> !util.buffer
  return %text : !util.buffer
}

// Looks up the absolute value of each token, which a kernel works out.
func.func @detokenise(%tokens: tensor<?xi32>, %own_word: !util.buffer) -> !util.buffer {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  %3 = arith.constant 3 : index
  %space = util.buffer.constant : !util.buffer = " "
  %word = util.buffer.constant : !util.buffer = "tensor"
  %words = util.list.create %3 : !strings
  util.list.resize %words, %3 : !strings
  util.list.set %words[%0], %space : !strings
  util.list.set %words[%1], %word : !strings
  util.list.set %words[%2], %own_word : !strings
  %indices = math.absi %tokens : tensor<?xi32>
  %chosen = call @strings.gather(%words, %indices) : (!strings, tensor<?xi32>) -> !strings
  %text = call @strings.concat(%chosen) : (!strings) -> !util.buffer
  return %text : !util.buffer
}

func.func @print(%line: !util.buffer) {
  call @strings.print(%line) : (!util.buffer) -> ()
  return
}
