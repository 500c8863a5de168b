"""ONNX's BitShift by a negative amount, or by the type's width or more, shifts every bit out. The
lowering leaves it to the processor, which takes the amount's low bits."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

AMOUNT = """
    is_low = LessOrEqual(x1, last)
    is_positive = LessOrEqual(zero, x1)
    is_inside = And(is_low, is_positive)
    amount = Where(is_inside, x1, last)
"""


@mend(Phase.GRAPH)
def shift_all_bits_out(graph: Graph, model: Model) -> None:
    for node in graph.find("BitShift"):
        amounts, last = node.constant(1), 8 * node.dtype().itemsize - 1
        if amounts is None or np.any((amounts < 0) | (amounts > last)):
            keeps_sign = node.dtype().kind == "i" and node.attribute("direction") == "RIGHT"
            end = "Identity(shifted)" if keeps_sign else "Where(is_inside, shifted, zero)"
            node.replace(
                f"{AMOUNT}{node.same('shifted', x1='amount')} y0 = {end}", zero=0, last=last
            )
