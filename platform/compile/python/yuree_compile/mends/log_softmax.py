"""The converter takes the logarithm of a softmax of the plain inputs, which overflows above 88 and
gives minus infinity for an unlikely class."""

from iree.compiler import ir

from ..editing import insert, producer
from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import lowerings

LOG_SOFTMAX = {"LOG_SOFTMAX": 50}


@mend(Phase.IMPORTED, formats={"tflite"})
def subtract_the_greatest(module: ir.Operation, model: Model) -> None:
    for each in lowerings(module, model, LOG_SOFTMAX, lambda it: it.output.element == "f32"):
        product = each.expect(each.last.operands[0], "tosa.mul")
        powers = producer(product.operands[0], "tosa.exp") or producer(product.operands[1])
        if powers is None or powers.name != "tosa.exp":
            raise each.unknown_form()
        last, full, logits = each.last, each.type, powers.operands[0]
        row = ir.RankedTensorType.get([*full.shape[:-1], 1], full.element_type)
        axis = {"axis": ir.IntegerAttr.get(ir.IntegerType.get_signless(32), full.rank - 1)}
        greatest = insert(last, "tosa.reduce_max", [logits], row, axis)
        lowered = insert(last, "tosa.sub", [logits, greatest], full)
        powers = insert(last, "tosa.exp", [lowered], full)
        total = insert(last, "tosa.reduce_sum", [powers], row, axis)
        logarithm = insert(last, "tosa.log", [total], row)
        each.replace(insert(last, "tosa.sub", [lowered, logarithm], full))
