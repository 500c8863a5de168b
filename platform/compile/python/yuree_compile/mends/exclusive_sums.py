"""The lowering of ONNX's exclusive CumSum takes each term off an inclusive sum again. A huge term
then swallows those before it, and an infinite one gives NaN."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

SHIFTED = """
    padded = Pad(x0, pads)
    shifted = Slice(padded, start, end, axes)
    y0 = Same(shifted, x1)
"""


@mend(Phase.GRAPH)
def shift_the_terms(graph: Graph, model: Model) -> None:
    for node in graph.find("CumSum"):
        if node.attribute("exclusive") and node.dtype().kind == "f":
            if (axis := node.constant(1)) is None:
                raise node.refusal("that is exclusive along a variable axis", "make it constant")
            is_reversed, pads = node.attribute("reverse", 0), np.zeros((2, len(node.shape())), int)
            pads[is_reversed, axis.item()] = 1
            start, end = ([1], [2**62]) if is_reversed else ([0], [-1])
            node.set(exclusive=0)
            node.replace(SHIFTED, pads=pads.ravel(), start=start, end=end, axes=[axis.item()])
