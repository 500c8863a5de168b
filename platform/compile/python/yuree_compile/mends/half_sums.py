"""The lowering keeps these operators' inner sums in `float16`. LRN's squares overflow from 256, and
LogSoftmax loses the small terms."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

FLOAT, FLOAT16 = 1, 10


@mend(Phase.GRAPH)
def compute_in_float(graph: Graph, model: Model) -> None:
    for node in graph.find("LogSoftmax", "LRN"):
        if node.dtype() == np.float16:
            same = node.same("result", x0="wide")
            node.replace(f"wide = Cast<to = {FLOAT}>(x0) {same} y0 = Cast<to = {FLOAT16}>(result)")
