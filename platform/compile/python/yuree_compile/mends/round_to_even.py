"""The converter's ROUND adds a half and floors. TensorFlow Lite rounds a tie to even."""

from iree.compiler import ir

from ..editing import elementwise
from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import lowerings

ROUND = {"ROUND": 116}


@mend(Phase.IMPORTED, formats={"tflite"})
def round_ties_to_even(module: ir.Operation, model: Model) -> None:
    for each in lowerings(module, model, ROUND):
        value = each.expect(each.last.operands[0], "tosa.add").operands[0]
        element = each.type.element_type
        each.replace(elementwise(each.last, value, f"%y = math.roundeven %x : {element}", element))
