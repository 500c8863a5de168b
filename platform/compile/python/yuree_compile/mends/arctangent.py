"""The converter's ATAN2 is a 16-bit table, which is off in the fifth digit, and NaN at the origin."""

from iree.compiler import ir

from ..editing import elementwise
from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import lowerings

ATAN2 = {"ATAN2": 156}
# Native kernels lose the sign where the slope underflows, and the others have no `copysign`.
ANGLE = """
    %top = arith.constant 0x80000000 : i32
    %angle = math.atan2 %x, %z : f32
    %angle_bits = arith.bitcast %angle : f32 to i32
    %rise_bits = arith.bitcast %x : f32 to i32
    %sign = arith.andi %rise_bits, %top : i32
    %signed = arith.ori %angle_bits, %sign : i32
    %y = arith.bitcast %signed : i32 to f32
"""


@mend(Phase.IMPORTED, formats={"tflite"})
def compute_in_floats(module: ir.Operation, model: Model) -> None:
    for each in lowerings(module, model, ATAN2):
        # It ends by choosing the quadrant from the sign of each operand.
        if each.last.name != "tosa.select" or each.operator.output.element != "f32":
            raise each.unknown_form()
        selects = each.last, each.expect(each.last.operands[2], "tosa.select")
        rise, run = (each.expect(it.operands[0], "tosa.greater").operands[1] for it in selects)
        each.replace(elementwise(each.last, rise, ANGLE, ir.F32Type.get(), run))
