"""Native kernels take a power as `exp(y * log(x))`, which is NaN for 0 to the 0, for minus infinity,
and in `f64` for any negative base."""

from iree.compiler import ir

from ..editing import find, producer, replace, splice
from ..mending import Phase, mend
from ..model import Model

POWER = """func.func @power(%x: {kind}, %y: {kind}) -> {kind} {{
    %zero = arith.constant 0.0 : {kind}
    %half = arith.constant 0.5 : {kind}
    %one = arith.constant 1.0 : {kind}
    %nan = arith.divf %zero, %zero : {kind}
    %infinity = arith.divf %one, %zero : {kind}
    %size = math.absf %x : {kind}
    %power = math.powf %size, %y : {kind}
    %is_unit = arith.cmpf oeq, %size, %one : {kind}
    %is_zeroth = arith.cmpf oeq, %y, %zero : {kind}
    %is_one = arith.ori %is_unit, %is_zeroth : i1
    %positive = arith.select %is_one, %one, %power : {kind}

    %whole = math.floor %y : {kind}
    %halved = arith.mulf %y, %half : {kind}
    %pairs = math.floor %halved : {kind}
    %is_uneven = arith.cmpf olt, %pairs, %halved : {kind}
    %negated = arith.negf %positive : {kind}
    %signed = arith.select %is_uneven, %negated, %positive : {kind}
    %is_finite = arith.cmpf olt, %size, %infinity : {kind}
    %root = arith.select %is_finite, %nan, %positive : {kind}
    %is_fraction = arith.cmpf olt, %whole, %y : {kind}
    %of_negative = arith.select %is_fraction, %root, %signed : {kind}
    %is_negative = arith.cmpf olt, %x, %zero : {kind}
    %result = arith.select %is_negative, %of_negative, %positive : {kind}
    return %result : {kind}
}}"""


@mend(Phase.STREAM, drivers={"cpu"})
def raise_magnitudes(module: ir.Operation, model: Model) -> None:
    for power in find(module, "math.powf"):
        if isinstance(power.result.type, ir.FloatType) and not is_simplified(power.operands[1]):
            replace(power, splice(power, POWER.format(kind=power.result.type), *power.operands))


def is_simplified(exponent: ir.Value) -> bool:
    """The compiler makes products of these."""
    constant = producer(exponent, "arith.constant")
    return constant is not None and constant.attributes["value"].value in (1, 2, 3, -1, -2)
