"""The converter works on the bits of a `uint8` as it holds them, with the top one flipped."""

from iree.compiler import ir

from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import flip_top_bit, lowerings

BITWISE = {"BITWISE_XOR": 160, "RIGHT_SHIFT": 161}


@mend(Phase.IMPORTED, formats={"tflite"})
def flip_back(module: ir.Operation, model: Model) -> None:
    for each in lowerings(module, model, BITWISE, lambda it: it.output.element.startswith("u")):
        if each.name != "BITWISE_XOR":
            raise each.unknown_form()
        if each.operator.output.element == "ui8":
            each.replace(flip_top_bit(each, each.copy()))
