"""The lowering of ONNX's SpaceToDepth ignores the mode that puts each channel's block together."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph


@mend(Phase.GRAPH)
def reorder_channels(graph: Graph, model: Model) -> None:
    for node in graph.find("SpaceToDepth"):
        if node.attribute("mode") == "CRD":
            [channels] = node.fixed_shape(0, slice(1, 2))
            order = np.arange(channels * node.attribute("blocksize") ** 2).reshape(-1, channels)
            node.set(mode=None)
            node.replace(
                "mixed = Same(x0) y0 = Gather<axis = 1>(mixed, order)", order=order.T.ravel()
            )
