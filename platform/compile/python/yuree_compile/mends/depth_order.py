"""ONNX's mode CRD keeps each channel's block together. The lowering of SpaceToDepth ignores it, and
that of DepthToSpace is right only if the result has as many channels as a block has rows."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph


@mend(Phase.GRAPH)
def reorder_channels(graph: Graph, model: Model) -> None:
    for node in graph.find("SpaceToDepth", "DepthToSpace"):
        if node.attribute("mode") == "CRD":
            [channels], block = node.fixed_shape(0, slice(1, 2)), node.attribute("blocksize") ** 2
            if node.operator == "SpaceToDepth":
                order = np.arange(channels * block).reshape(block, -1)
                text = "mixed = Same(x0) y0 = Gather<axis = 1>(mixed, order)"
            else:
                order = np.arange(channels).reshape(-1, block)
                text = "mixed = Gather<axis = 1>(x0, order) y0 = Same(mixed)"
            node.set(mode=None)
            node.replace(text, order=order.T.ravel())
