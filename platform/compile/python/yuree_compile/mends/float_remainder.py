"""The lowering of ONNX's `fmod` subtracts a rounded product, which is noise for a large quotient."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

# Without `fmod`, the lowering takes a true remainder, with the divisor's sign.
REMAINDER = """
    dividend = Abs(x0)
    divisor = Abs(x1)
    rest = Mod(dividend, divisor)
    is_negative = Less(x0, zero)
    negated = Neg(rest)
    y0 = Where(is_negative, negated, rest)
"""


@mend(Phase.GRAPH)
def take_true_remainders(graph: Graph, model: Model) -> None:
    for node in graph.find("Mod"):
        if node.attribute("fmod") and node.dtype().kind == "f":
            node.replace(REMAINDER, zero=0)
