"""Products with a constant matrix, which is stored with each column's terms together.

A single row then streams through the weights where they lie, and a table of embeddings that is
also a layer's weights has the same elements for both.
"""

import numpy as np
from onnx import TensorProto

from ..onnx_inline import Kernel, loops
from ..onnx_nodes import Node, Value
from .integers import BYTES, Quantised, Weights, dequantise_sums

MULTIPLY_ADD = """
    %product = arith.mulf %x, %w : f32
    %y = arith.addf %total, %product : f32
"""


def multiply(node: Node) -> bool:
    """MatMul and Gemm."""
    source, matrix = node.operand(0), node.operand(1)
    is_plain = node.attribute("alpha", 1) == node.attribute("beta", 1) == 1 and not node.attribute(
        "transA"
    )
    if not is_plain or source.dtype != np.float32 or matrix.rank != 2 or not fits(source, matrix):
        return False
    columns, bias = 1 - node.attribute("transB", 0), node.operand(2) if node.has(2) else None
    left, right = Quantised.of(source), Quantised.of(matrix, columns)
    weights = right and Weights.of(right.steps.array, right.zero_point, columns)
    if left and right and weights and left.steps.dtype in BYTES:
        body = weights.multiply_add(left.steps)
        sums = contract(node, left.steps, node.graph.value(weights.array), body)
        node.become(dequantise_sums(node, sums, left, weights, right.scale, bias))
        return True
    if matrix.array is None:
        return False
    sums = contract(node, source, node.graph.value(matrix.array.swapaxes(0, columns)), MULTIPLY_ADD)
    node.become(node.add("Add", sums, bias) if bias else sums)
    return True


def multiply_integers(node: Node) -> bool:
    source, matrix = node.operand(0), node.operand(1)
    zero_point = node.constant(3) if node.has(3) else np.array(0)
    if matrix.array is None or matrix.rank != 2 or zero_point is None or not fits(source, matrix):
        return False
    weights = Weights.of(matrix.array, zero_point, 1)
    if weights is None or node.shape(2) not in ([], [1]):
        return False
    sums = contract(node, source, node.graph.value(weights.array), weights.multiply_add(source))
    if node.has(2):
        left_zero = node.add("Cast", node.operand(2), to=TensorProto.INT32)
        sums = node.add("Sub", sums, node.add("Mul", left_zero, weights.sums().astype(np.int32)))
    node.become(sums)
    return True


def fits(source: Value, matrix: Value) -> bool:
    return (
        source.rank > 0 and source.shape[-1] is not None and 0 not in (*source.shape, *matrix.shape)
    )


def contract(node: Node, source: Value, columns: Value, body: str) -> Value:
    kernel = Kernel(node)
    left, right = kernel.take(source), kernel.take(columns)
    *rows, column, term = loops(source.rank + 1)
    element, dtype = ("f32", np.float32) if left.element == "f32" else ("i32", np.int32)
    start = kernel.full([*left.sizes[:-1], right.sizes[0]], 0, element)
    return kernel.give(
        kernel.fold(start, 1, body, x=left(*rows, term), w=right(column, term)), dtype
    )
