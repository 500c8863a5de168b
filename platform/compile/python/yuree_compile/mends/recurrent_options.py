"""The lowering of ONNX's recurrent layers ignores peepholes, the lengths of sequences, and an RNN's
`clip`."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph, Node

LENGTHS, PEEPHOLES = 4, 7


@mend(Phase.GRAPH)
def refuse_what_is_ignored(graph: Graph, model: Model) -> None:
    for node in graph.find("LSTM", "RNN"):
        peepholes = node.constant(PEEPHOLES)
        if node.has(PEEPHOLES) and (peepholes is None or peepholes.any()):
            raise node.refusal("with peepholes", "export the layer without them, or unrolled")
        if node.attribute("clip"):
            raise node.refusal("with a `clip`", "export the layer without one, or unrolled")
        if may_stop_early(node):
            raise node.refusal(
                "with `sequence_lens`", "export the layer for sequences of one length"
            )


def may_stop_early(node: Node) -> bool:
    """Exporters that must give lengths make them out of the input's shape."""
    lengths = node.constant(LENGTHS)
    if lengths is None:
        return node.is_data(LENGTHS)
    return bool(np.any(lengths != node.shape()[node.attribute("layout", 0)]))
