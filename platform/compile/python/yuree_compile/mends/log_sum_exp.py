"""The lowering of ONNX's ReduceLogSumExp takes powers of the plain operands, which overflow."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph


@mend(Phase.GRAPH)
def subtract_the_greatest(graph: Graph, model: Model) -> None:
    for node in graph.find("ReduceLogSumExp"):
        if node.dtype().kind != "f" or 0 in node.shape():
            continue
        axes = node.attribute("axes")
        skips = node.attribute("noop_with_empty_axes")
        options = f", axes = {axes}" if axes else ", noop_with_empty_axes = 1" if skips else ""
        operands = "(x0, x1)" if node.has(1) else "(x0)"
        text = f"""
            greatest = ReduceMax<keepdims = 1{options}>{operands}
            offset = Clip(greatest, least, most)
            lowered = Sub(x0, offset)
            {node.same("logarithm", x0="lowered")}
            again = ReduceMax<keepdims = {node.attribute("keepdims", 1)}{options}>{operands}
            finite = Clip(again, least, most)
            y0 = Add(logarithm, finite)
        """
        most = float(np.finfo(node.dtype()).max)
        node.replace(text, least=-most, most=most)
