!floats = tensor<37xf32>
!ints = tensor<37xi32>
!flags = tensor<37xi1>

func.func @compare_floats(%x: !floats, %y: !floats)
    -> (!flags, !flags, !flags, !flags) {
  %equal = arith.cmpf oeq, %x, %y : !floats
  %unequal = arith.cmpf une, %x, %y : !floats
  %less = arith.cmpf olt, %x, %y : !floats
  %at_least = arith.cmpf oge, %x, %y : !floats
  return %equal, %unequal, %less, %at_least
      : !flags, !flags, !flags, !flags
}

func.func @compare_integers(%x: !ints, %y: !ints)
    -> (!flags, !flags, !flags) {
  %equal = arith.cmpi eq, %x, %y : !ints
  %less = arith.cmpi slt, %x, %y : !ints
  %below = arith.cmpi ult, %x, %y : !ints
  return %equal, %less, %below
      : !flags, !flags, !flags
}

func.func @select(%choice: !flags, %x: !floats, %y: !floats) -> !floats {
  %chosen = arith.select %choice, %x, %y : !flags, !floats
  return %chosen : !floats
}

func.func @convert_integers(%x: !ints)
    -> (!floats, !floats, tensor<37xi8>) {
  %signed = arith.sitofp %x : !ints to !floats
  %unsigned = arith.uitofp %x : !ints to !floats
  %bytes = arith.trunci %x : !ints to tensor<37xi8>
  return %signed, %unsigned, %bytes
      : !floats, !floats, tensor<37xi8>
}

func.func @convert_bytes(%x: tensor<37xi8>) -> (!ints, !ints) {
  %signed = arith.extsi %x : tensor<37xi8> to !ints
  %unsigned = arith.extui %x : tensor<37xi8> to !ints
  return %signed, %unsigned : !ints, !ints
}

func.func @convert_floats(%x: !floats) -> !ints {
  %truncated = arith.fptosi %x : !floats to !ints
  return %truncated : !ints
}
