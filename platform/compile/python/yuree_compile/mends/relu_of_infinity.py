"""The converter's RELU clamps infinity to the largest float."""

import numpy as np
from iree.compiler import ir

from ..editing import find, source_operators
from ..mending import Phase, mend
from ..model import Model

RELU = 19


@mend(Phase.IMPORTED, formats={"tflite"})
def remove_upper_bounds(module: ir.Operation, model: Model) -> None:
    for clamp in find(module, "tosa.clamp"):
        bound = clamp.attributes["max_val"]
        is_relu = any(it.code == RELU for it in source_operators(clamp, model))
        if is_relu and isinstance(bound, ir.FloatAttr) and bound.value == np.finfo("f4").max:
            clamp.attributes["max_val"] = ir.FloatAttr.get(bound.type, np.inf)
