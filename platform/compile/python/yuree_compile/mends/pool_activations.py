"""The converter drops the activation that is fused into a pool."""

import numpy as np
from iree.compiler import ir

from ..editing import insert
from ..mending import Phase, mend
from ..model import Model, Tensor
from ..tflite_editing import lowerings, scalar

POOLS = {"AVERAGE_POOL_2D": 1, "MAX_POOL_2D": 17}
ACTIVATION_FIELD = 5
# RELU, RELU_N1_TO_1 and RELU6. The kernels ignore the others.
BOUNDS = {1: (0.0, np.inf), 2: (-1.0, 1.0), 3: (0.0, 6.0)}


@mend(Phase.IMPORTED, formats={"tflite"})
def clamp_results(module: ir.Operation, model: Model) -> None:
    if not lowerings(module, model, POOLS, lambda it: it.options[ACTIVATION_FIELD] in BOUNDS):
        return
    # Two pools that differ only in their activations would have become one, and be refused here.
    for pool in lowerings(module, model, POOLS):
        if bounds := BOUNDS.get(pool.operator.options[ACTIVATION_FIELD]):
            element = pool.type.element_type
            low, high = (
                scalar(stored(it, pool.operator.output, element), element) for it in bounds
            )
            limits = {"min_val": low, "max_val": high}
            pool.replace(insert(pool.last, "tosa.clamp", [pool.copy()], pool.type, limits))


def stored(bound: float, tensor: Tensor, element: ir.Type) -> float:
    if not isinstance(element, ir.IntegerType):
        return bound
    steps = float(np.float32(bound) / np.float32(tensor.scale or 1))
    zero_point = tensor.zero_point - 128 * (tensor.element == "ui8")
    half = 1 << (element.width - 1)
    return float(np.clip(zero_point + np.trunc(steps + np.copysign(0.5, steps)), -half, half - 1))
