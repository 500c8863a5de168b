"""ONNX's casts to an 8-bit float saturate by default. The lowering overflows to NaN or infinity."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

LARGEST = {
    "float8_e4m3fn": 448,
    "float8_e4m3fnuz": 240,
    "float8_e5m2": 57344,
    "float8_e5m2fnuz": 57344,
}


@mend(Phase.GRAPH)
def clamp_first(graph: Graph, model: Model) -> None:
    for node in graph.find("CastLike"):
        largest = LARGEST.get(node.dtype(1).name)
        if largest and node.attribute("saturate", 1) and node.dtype() != node.dtype(1):
            if node.dtype().name not in ("float16", "bfloat16", "float32", "float64"):
                raise node.refusal(f"from {node.dtype()} to {node.dtype(1)}", "cast to float first")
            # The mend of Clip comes later, and keeps NaN.
            text = f"clamped = Clip(x0, least, most) {node.same(x0='clamped')}"
            node.replace(text, least=-largest, most=largest)
