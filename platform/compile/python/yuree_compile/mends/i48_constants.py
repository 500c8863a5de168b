"""The compiler widens 48-bit constants to 64 bits without their sign, so a 16x8 model saturates
wherever a bias is negative."""

from iree.compiler import ir

from ..editing import elementwise, find, replace
from ..mending import Phase, mend
from ..model import Model

# This changes nothing in 48 bits, and extends the sign in 64. It is folded after the widening.
SIGN_EXTENSION = f"""
    %one = arith.constant 1 : i48
    %top = arith.constant 47 : i48
    %mask = arith.constant {2**47 - 1} : i48
    %low = arith.andi %x, %mask : i48
    %high = arith.shrui %x, %top : i48
    %sign = arith.andi %high, %one : i48
    %weight = arith.shli %sign, %top : i48
    %y = arith.subi %low, %weight : i48
"""


@mend(Phase.IMPORTED, formats={"mlir"})
def extend_signs(module: ir.Operation, model: Model) -> None:
    i48 = ir.IntegerType.get_signless(48)
    for operation in find(module, "tosa.const"):
        values = operation.attributes["values"]
        is_splat = isinstance(values, ir.DenseElementsAttr) and values.is_splat
        if operation.result.type.element_type != i48:
            continue
        # Zero points must stay constants.
        if not (is_splat and values.get_splat_value().value >= 0):
            copy = operation.clone(ir.InsertionPoint(operation))
            replace(operation, elementwise(operation, copy.result, SIGN_EXTENSION, i48))
