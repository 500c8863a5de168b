"""The lowering of ONNX's MaxPool pads integers with zero, which wins over negative ones."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

INT8, INT32 = 3, 6


@mend(Phase.GRAPH)
def raise_above_zero(graph: Graph, model: Model) -> None:
    for node in graph.find("MaxPool"):
        if node.dtype() == np.int8:
            text = f"""
                wide = Cast<to = {INT32}>(x0)
                raised = Add(wide, offset)
                {node.same("pooled", x0="raised")}
                lowered = Sub(pooled, offset)
                y0 = Cast<to = {INT8}>(lowered)
            """
            node.replace(text, offset=np.int32(128))
