"""Softmax with one exponential for each element. IREE's own form takes two, and divides."""

import numpy as np

from ..onnx_inline import Kernel, constants, loops
from ..onnx_nodes import Node
from .pools import ADD, GREATER

POWER = """
    %exponent = arith.subf %x, %greatest : f32
    %y = math.exp %exponent : f32
"""
SHARE = f"""{constants("f32", one=1)}
    %unit = arith.divf %one, %sum : f32
    %y = arith.mulf %x, %unit : f32
"""


def softmax(node: Node) -> bool:
    rank = node.operand().rank
    if node.dtype() != np.float32 or not rank or node.attribute("axis", -1) % rank != rank - 1:
        return False
    kernel, indices = Kernel(node), loops(rank)
    logits, row = kernel.take(node.operand()), indices[:-1]
    # A NaN need not win here: it reaches the sum anyway.
    greatest = kernel.fold(
        kernel.full(logits.sizes[:-1], -np.inf, "f32"), 1, GREATER, x=logits(*indices)
    )
    powers = kernel.map(logits.sizes, "f32", POWER, x=logits(*indices), greatest=greatest(*row))
    sums = kernel.fold(kernel.full(logits.sizes[:-1], 0, "f32"), 1, ADD, x=powers(*indices))
    shares = kernel.map(logits.sizes, "f32", SHARE, x=powers(*indices), sum=sums(*row))
    node.become(kernel.give(shares, np.float32))
    return True
