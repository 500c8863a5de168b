"""The converter averages a `uint8` as an `int8` that is 128 less, so ties below 128 round down."""

from iree.compiler import ir

from ..editing import find, source_operators
from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import lowerings, tosa_constant

AVERAGE_POOL_2D = {"AVERAGE_POOL_2D": 1}


@mend(Phase.IMPORTED, formats={"tflite"})
def average_from_zero(module: ir.Operation, model: Model) -> None:
    pools = lowerings(module, model, AVERAGE_POOL_2D, lambda it: it.output.element == "ui8")
    unsigned = [it.operator for it in pools]
    for pool in find(module, "tosa.avg_pool2d"):
        if any(it in unsigned for it in source_operators(pool, model)):
            zero_point = tosa_constant(pool, -128, pool.result.type.element_type)
            pool.operands[1] = pool.operands[2] = zero_point
