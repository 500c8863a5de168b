"""The lowering of ONNX's Clip turns NaN into a bound, and takes unsigned integers for signed."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph


@mend(Phase.GRAPH)
def compare_and_select(graph: Graph, model: Model) -> None:
    for node in graph.find("Clip"):
        if node.dtype().kind != "i":
            low = "is_low = Less(x0, x1) raised = Where(is_low, x1, x0)"
            high = "is_high = Less(x2, raised) y0 = Where(is_high, x2, raised)"
            low = low if node.has(1) else "raised = Identity(x0)"
            node.replace(f"{low} {high if node.has(2) else 'y0 = Identity(raised)'}")
