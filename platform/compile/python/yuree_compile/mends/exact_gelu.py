"""The converter's GELU is always the approximation by `tanh`, which is off in the fourth digit."""

from iree.compiler import ir

from ..editing import elementwise
from ..mending import Phase, mend
from ..model import Model, Operator
from ..tflite_editing import lowerings

GELU = {"GELU": 150}
# From half of the operand.
FORMULA = f"""
    %one = arith.constant 1.0 : f32
    %root = arith.constant {2**0.5} : f32
    %scaled = arith.mulf %x, %root : f32
    %erf = math.erf %scaled : f32
    %share = arith.addf %erf, %one : f32
    %y = arith.mulf %x, %share : f32
"""


@mend(Phase.IMPORTED, formats={"tflite"})
def use_the_error_function(module: ir.Operation, model: Model) -> None:
    for each in lowerings(module, model, GELU, is_exact):
        half = each.expect(each.last.operands[0], "tosa.mul").result
        each.expect(each.last.operands[1], "tosa.add")
        each.replace(elementwise(each.last, half, FORMULA, each.type.element_type))


def is_exact(gelu: Operator) -> bool:
    return gelu.output.element == "f32" and not gelu.options[0]
