"""ONNX's DynamicQuantizeLinear gives zeros a scale of 1. The lowering gives 0, and divides by it."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

GUARDED = """
    steps, scale, zero_point = Same(x0)
    is_flat = Equal(scale, zero)
    y0 = Where(is_flat, zero_byte, steps)
    y1 = Where(is_flat, one, scale)
    y2 = Where(is_flat, zero_byte, zero_point)
"""


@mend(Phase.GRAPH)
def give_zeros_a_scale(graph: Graph, model: Model) -> None:
    for node in graph.find("DynamicQuantizeLinear"):
        node.replace(GUARDED, zero=np.float32(0), one=np.float32(1), zero_byte=np.uint8(0))
