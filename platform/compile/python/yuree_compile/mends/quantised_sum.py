"""The converter's SUM scales each term by 2^20 before it adds them in 32 bits, which overflows.
TensorFlow Lite adds the terms as they are, and scales the sum."""

import math

from iree.compiler import ir

from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import lowerings, tosa_constant

SUM = {"SUM": 74}
STEPS = ("tosa.rescale", "tosa.reduce_sum", "tosa.reshape")


@mend(Phase.IMPORTED, formats={"tflite"})
def scale_after_adding(module: ir.Operation, model: Model) -> None:
    for each in lowerings(module, model, SUM, lambda it: it.output.scale and it.operands[0].scale):
        steps = [each.last]
        while sum(it.name == "tosa.rescale" for it in steps) < 2:
            steps.insert(0, each.expect(steps[0].operands[0], *STEPS))
        if steps[0].location != each.last.location:
            raise each.unknown_form()
        factors = [1.0, (each.operator.operands[0].scale or 1) / (each.operator.output.scale or 1)]
        value = steps[0].operands[0]
        for step in steps:
            copy = step.clone(ir.InsertionPoint(each.last)).operation
            copy.operands[0], value = value, copy.results[0]
            if step.name == "tosa.rescale":
                set_factor(copy, factors.pop(0))
        each.replace(value)


def set_factor(rescale: ir.Operation, factor: float) -> None:
    fraction, exponent = math.frexp(factor)
    multiplier = min(round(fraction * 2**31), 2**31 - 1)
    rescale.operands[1] = tosa_constant(rescale, multiplier, ir.IntegerType.get_signless(32))
    rescale.operands[2] = tosa_constant(rescale, 31 - exponent, ir.IntegerType.get_signless(8))
