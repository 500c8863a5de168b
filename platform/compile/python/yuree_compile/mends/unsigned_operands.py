"""The lowering of ONNX takes unsigned integers for signed ones in some operators, so that a `uint8`
200 is less than 100. Comparisons, Max, Min, shifts and Cast do heed the type."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph, Node

INT32, UINT8 = 6, 2
# With the operands that have the type of their first result.
WIDENED = {
    "MaxPool": [0],
    "Pow": [0],
    "PRelu": [0, 1],
    "Resize": [0],
    "ScatterElements": [0, 2],
    "ScatterND": [0, 2],
    "Shrink": [0],
    "TopK": [0],
}
# Halving the dividend leaves no top bit in the division, and one correction makes up for it.
QUOTIENT = """
    half = BitShift<direction = "RIGHT">(x0, one)
    half_quotient = Div(half, x1)
    low = Add(half_quotient, half_quotient)
    is_large = Greater(x1, greatest_signed)
    estimate = Where(is_large, zero, low)
    product = Mul(estimate, x1)
    rest = Sub(x0, product)
    is_exact = Less(rest, x1)
"""
LAST_STEPS = {
    "Div": "high = Add(estimate, one) y0 = Where(is_exact, estimate, high)",
    "Mod": "less = Sub(rest, x1) y0 = Where(is_exact, rest, less)",
}


@mend(Phase.GRAPH)
def avoid_signs(graph: Graph, model: Model) -> None:
    for node in graph.find("Abs", *LAST_STEPS, *WIDENED):
        if node.dtype().kind != "u":
            continue
        if node.operator == "Abs":
            node.replace("y0 = Identity(x0)")
        elif node.operator in LAST_STEPS:
            greatest = int(np.iinfo(node.dtype()).max) // 2
            node.replace(
                QUOTIENT + LAST_STEPS[node.operator], zero=0, one=1, greatest_signed=greatest
            )
        elif reads_sign(node):
            widen(node)


def reads_sign(node: Node) -> bool:
    if node.operator.startswith("Scatter"):
        return node.attribute("reduction") in ("max", "min")
    return node.operator != "Resize" or node.attribute("mode", "nearest") != "nearest"


def widen(node: Node) -> None:
    # The lowering has no cast to the wider unsigned types, and would not round a resize.
    if node.dtype() != np.uint8 or node.operator == "Resize":
        raise node.refusal(f"of {node.dtype()}", "cast its operands to a signed type or to floats")
    wide = {f"x{it}": f"wide{it}" for it in WIDENED[node.operator]}
    casts = "".join(f"{new} = Cast<to = {INT32}>({old})\n" for old, new in wide.items())
    node.replace(f"{casts}{node.same('wide', **wide)} y0 = Cast<to = {UINT8}>(wide)")
