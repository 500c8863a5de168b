"""Multiplies where exporters divide by a constant before Erf or Softmax, as in GELU and attention.

That moves the quotient by a unit in its last place at most, and both functions are smooth.
"""

import numpy as np

from ..onnx_nodes import Node, Value


def multiply_instead(node: Node) -> bool:
    operand = as_product(node, node.operand())
    if masking := node.operand().maker("Add"):
        scores = as_product(node, masking.operand(0))
        operand = scores and node.add("Add", scores, masking.operand(1))
    if operand is None:
        return False
    node.become(node.add(node.operator, operand, **node.attributes()))
    return True


def as_product(node: Node, value: Value) -> Value | None:
    division = value.maker("Div")
    divisor = division.constant(1) if division and value.dtype == np.float32 else None
    # The reciprocal must be a normal number.
    if division is None or divisor is None or divisor.size != 1 or not 1e-30 < abs(divisor) < 1e30:
        return None
    return node.add("Mul", division.operand(), np.reciprocal(divisor))
