"""The lowering of ONNX's Neg takes integers through `f32`, which keeps only 24 bits."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph


@mend(Phase.GRAPH)
def subtract_from_zero(graph: Graph, model: Model) -> None:
    for node in graph.find("Neg"):
        if node.dtype().kind == "i":
            node.replace("y0 = Sub(zero, x0)", zero=0)
