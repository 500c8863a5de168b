"""onnxruntime's Max and Min give NaN if any operand is one. The lowering heeds only the last."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

STEP = """
    wins{next} = {order}(best{k}, x{next})
    is_nan{next} = IsNaN(best{k})
    stays{next} = Or(wins{next}, is_nan{next})
    best{next} = Where(stays{next}, best{k}, x{next})
"""


@mend(Phase.GRAPH)
def keep_nans(graph: Graph, model: Model) -> None:
    for node in graph.find("Max", "Min"):
        if node.dtype().kind == "f":
            order, last = "Greater" if node.operator == "Max" else "Less", len(node.proto.input) - 1
            steps = "".join(STEP.format(order=order, k=k, next=k + 1) for k in range(last))
            node.replace(f"best0 = Identity(x0) {steps} y0 = Identity(best{last})")
