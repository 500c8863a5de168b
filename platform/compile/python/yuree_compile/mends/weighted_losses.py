"""The lowering of ONNX's losses divides a weighted mean by whole weights, so 0.9 counts as 0."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

MEAN = """
    is_ignored = Equal(x1, ignored)
    classes = Where(is_ignored, first, x1)
    weights = Gather(x2, classes)
    counted = Where(is_ignored, zero, weights)
    total = ReduceSum<keepdims = 0>(counted)
    y0 = Div(sum, total)
"""


@mend(Phase.GRAPH)
def divide_the_sum(graph: Graph, model: Model) -> None:
    for node in graph.find("SoftmaxCrossEntropyLoss", "NegativeLogLikelihoodLoss"):
        if node.has(2) and node.attribute("reduction", "mean") == "mean":
            node.set(reduction="sum")
            ignored, first = np.array([node.attribute("ignore_index", -1), 0], node.dtype(1))
            node.replace(node.same("sum") + MEAN, ignored=ignored, first=first, zero=0)
