"""ONNX rounds the mean of scattered integers down. The lowering rounds it towards zero."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

MEAN = """
    sums = Same(x0, x1, x2)
    zeros = Mul(x0, zero)
    no_updates = Mul(x2, zero)
    ones = Add(no_updates, one)
    updates = Same(zeros, x1, ones)
    counts = Add(updates, one)
    rests = Mod(sums, counts)
    multiples = Sub(sums, rests)
    y0 = Div(multiples, counts)
"""


@mend(Phase.GRAPH)
def round_down(graph: Graph, model: Model) -> None:
    for node in graph.find("ScatterElements", "ScatterND"):
        if node.attribute("reduction") == "mean" and node.dtype().kind in "iu":
            if node.dtype().itemsize < 4:
                raise node.refusal(f"with a mean of {node.dtype()}", "cast to 32 bits first")
            node.set(reduction="add")
            node.replace(MEAN, zero=0, one=1)
