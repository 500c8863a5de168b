"""The converter's ATAN2 is a 16-bit table, which is off in the fifth digit, and NaN at the origin."""

from iree.compiler import ir

from ..editing import elementwise
from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import lowerings

ATAN2 = {"ATAN2": 156}


@mend(Phase.IMPORTED, formats={"tflite"})
def compute_in_floats(module: ir.Operation, model: Model) -> None:
    for each in lowerings(module, model, ATAN2):
        # It ends by choosing the quadrant from the sign of each operand.
        if each.last.name != "tosa.select":
            raise each.unknown_form()
        selects = each.last, each.expect(each.last.operands[2], "tosa.select")
        rise, run = (each.expect(it.operands[0], "tosa.greater").operands[1] for it in selects)
        element = each.type.element_type
        # Native kernels lose the sign where the slope underflows.
        body = f"""
            %angle = math.atan2 %x, %z : {element}
            %y = math.copysign %angle, %x : {element}
        """
        each.replace(elementwise(each.last, rise, body, element, run))
