"""The lowering of ONNX's QLinearMatMul drops the zero points of a batch of matrices."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

FLOAT, UINT8, INT8, INT32 = 1, 2, 3, 6
PRODUCT = """
    left = Sub(wide0, wide2)
    right = Sub(wide3, wide5)
    sums = MatMul(left, right)
    real_sums = Cast<to = {float}>(sums)
    both_scales = Mul(wide1, wide4)
    scale = Div(both_scales, wide6)
    scaled = Mul(real_sums, scale)
    steps = Round(scaled)
    moved = Add(steps, wide7)
    clamped = Clip(moved, least, most)
    whole = Cast<to = {int32}>(clamped)
    y0 = Cast<to = {result}>(whole)
"""
WIDE_TYPES = [INT32, FLOAT, INT32, INT32, FLOAT, INT32, FLOAT, FLOAT]


@mend(Phase.GRAPH)
def multiply_wide_integers(graph: Graph, model: Model) -> None:
    for node in graph.find("QLinearMatMul"):
        if len(node.shape(0)) == len(node.shape(3)) == 2:
            continue
        is_per_row = any(node.shape(it) not in ([], [1]) for it in (1, 2, 6, 7))
        if is_per_row or any(node.dtype(it).kind not in "iu" for it in (2, 5, 7)):
            raise node.refusal("of a batch, with 8-bit floats or a scale for each row")
        casts = "".join(f"wide{n} = Cast<to = {it}>(x{n})\n" for n, it in enumerate(WIDE_TYPES))
        result, limits = UINT8 if node.dtype(7) == np.uint8 else INT8, np.iinfo(node.dtype(7))
        text = casts + PRODUCT.format(float=FLOAT, int32=INT32, result=result)
        node.replace(text, least=np.float32(limits.min), most=np.float32(limits.max))
