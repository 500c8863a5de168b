"""Lowers the heavy operators of an ONNX graph to the loops that `vmla` runs best.

Each rule takes a node, and says whether it has put others in its place. A node that no rule takes
is left to IREE.
"""

from ..onnx_nodes import Node, Rule
from .convolution import convolve
from .integers import drop_round_trip, rescale
from .layout import normalise_batch, sink_transpose
from .pools import pool, pool_globally
from .products import multiply, multiply_integers
from .reciprocals import multiply_instead
from .recurrent import recur
from .softmax import softmax

RULES: dict[str, list[Rule]] = {
    "AveragePool": [pool],
    "BatchNormalization": [normalise_batch],
    "Conv": [convolve],
    "Erf": [multiply_instead],
    "Gemm": [multiply],
    "GlobalAveragePool": [pool_globally],
    "GRU": [recur],
    "LSTM": [recur],
    "MatMul": [multiply],
    "MatMulInteger": [multiply_integers],
    "MaxPool": [pool],
    "QuantizeLinear": [drop_round_trip, rescale],
    "RNN": [recur],
    "Softmax": [multiply_instead, softmax],
}


def lower(node: Node) -> bool:
    return any(rule(node) for rule in [*RULES.get(node.operator, []), sink_transpose])
