"""The lowering of ONNX's ScatterElements does not count a negative index from the end."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph


@mend(Phase.GRAPH)
def count_from_the_end(graph: Graph, model: Model) -> None:
    for node in graph.find("ScatterElements"):
        indices = node.constant(1)
        if indices is None or np.any(indices < 0):
            axis = node.attribute("axis", 0)
            [size] = node.fixed_shape(0, slice(axis, axis + 1 or None))
            text = f"""
                is_negative = Less(x1, zero)
                counted = Add(x1, size)
                indices = Where(is_negative, counted, x1)
                {node.same(x1="indices")}
            """
            node.replace(text, zero=np.array(0, node.dtype(1)), size=np.array(size, node.dtype(1)))
