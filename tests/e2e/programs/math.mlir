!floats = tensor<67xf32>
!ints = tensor<67xi32>

func.func @exponential(%x: !floats)
    -> (!floats, !floats, !floats, !floats, !floats) {
  %exp = math.exp %x : !floats
  %exp2 = math.exp2 %x : !floats
  %expm1 = math.expm1 %x : !floats
  %tanh = math.tanh %x : !floats
  %erf = math.erf %x : !floats
  return %exp, %exp2, %expm1, %tanh, %erf
      : !floats, !floats, !floats, !floats, !floats
}

func.func @logarithmic(%x: !floats)
    -> (!floats, !floats, !floats, !floats, !floats) {
  %log = math.log %x : !floats
  %log2 = math.log2 %x : !floats
  %log1p = math.log1p %x : !floats
  %sqrt = math.sqrt %x : !floats
  %rsqrt = math.rsqrt %x : !floats
  return %log, %log2, %log1p, %sqrt, %rsqrt
      : !floats, !floats, !floats, !floats, !floats
}

func.func @trigonometric(%x: !floats)
    -> (!floats, !floats, !floats) {
  %sin = math.sin %x : !floats
  %cos = math.cos %x : !floats
  %atan = math.atan %x : !floats
  return %sin, %cos, %atan
      : !floats, !floats, !floats
}

func.func @rounding(%x: !floats)
    -> (!floats, !floats, !floats, !floats, !floats) {
  %floor = math.floor %x : !floats
  %ceil = math.ceil %x : !floats
  %round = math.round %x : !floats
  %roundeven = math.roundeven %x : !floats
  %absf = math.absf %x : !floats
  return %floor, %ceil, %round, %roundeven, %absf
      : !floats, !floats, !floats, !floats, !floats
}

func.func @binary(%x: !floats, %y: !floats)
    -> (!floats, !floats, !floats, !floats) {
  %power = math.powf %x, %y : !floats
  %angle = math.atan2 %y, %x : !floats
  %quotient = arith.divf %y, %x : !floats
  %least = arith.minimumf %x, %y : !floats
  return %power, %angle, %quotient, %least
      : !floats, !floats, !floats, !floats
}

func.func @remainder(%x: !floats, %y: !floats) -> !floats {
  %remainder = arith.remf %x, %y : !floats
  return %remainder : !floats
}

func.func @integer(%x: !ints, %y: !ints)
    -> (!ints, !ints, !ints, !ints, !ints, !ints) {
  %quotient = arith.divsi %x, %y : !ints
  %remainder = arith.remsi %x, %y : !ints
  %left = arith.shli %x, %y : !ints
  %right = arith.shrsi %x, %y : !ints
  %different = arith.xori %x, %y : !ints
  %zeros = math.ctlz %y : !ints
  return %quotient, %remainder, %left, %right, %different, %zeros
      : !ints, !ints, !ints, !ints, !ints, !ints
}
