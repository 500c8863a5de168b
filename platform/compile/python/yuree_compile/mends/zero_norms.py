"""ONNX's LpNormalization gives zeros where the norm is zero. The lowering divides by it."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

NORMS = {
    1: "sizes = Abs(x0) norm = ReduceSum(sizes, axes)",
    2: "squares = Mul(x0, x0) sum = ReduceSum(squares, axes) norm = Sqrt(sum)",
}
QUOTIENT = "is_zero = Equal(norm, zero) divisor = Where(is_zero, one, norm) y0 = Div(x0, divisor)"


@mend(Phase.GRAPH)
def divide_zeros_by_one(graph: Graph, model: Model) -> None:
    for node in graph.find("LpNormalization"):
        if norm := NORMS.get(node.attribute("p", 2)):
            node.replace(f"{norm} {QUOTIENT}", axes=[node.attribute("axis", -1)], zero=0, one=1)
