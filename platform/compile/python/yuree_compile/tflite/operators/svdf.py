"""SVDF: a filter over features, whose recent results a second filter weighs over time."""

from dataclasses import replace

import numpy as np

from ..lowering import Node, lowers, saturate
from ..products import Layer, for_floats
from ..scalars import Scalar
from ..tensors import Value, along, concatenate, reshape, transpose
from .conversions import real
from .dense import matrix_product


@lowers("SVDF")
def svdf(node: Node) -> Value:
    """The state is `[batch, time, filter]`, so that a step moves it in one piece."""
    x, features, times, state = node[0], transpose(node[1], [1, 0]), node[2], node[4]
    (batch, _), (filters, memory), rank = x.shape, times.shape, node.options.rank
    units, y = filters // rank, node.output

    def remember(it: Scalar) -> Scalar:
        # The kernel clamps first, so the zero point can wrap.
        return it if it.is_float else (saturate(it, state.dtype) + state.zero_point).to(state.dtype)

    def finish(it: Scalar) -> Scalar:
        # The integer kernel has no activation but the range of its result.
        if it.is_float:
            return node.finish(it)
        return saturate(it + y.zero_point, y.dtype).to(y.dtype)

    def layer(x: Value, weights: Value, channels: int, bias: Value | None, to: Value) -> Layer:
        if x.is_float:
            return for_floats(x, weights, [channels], bias)
        gain = np.asarray(x.scale * weights.scale / to.scale)
        # Nor does it read the zero point of its weights.
        return Layer(x, replace(weights, quantisation=None), [channels], bias, gain)

    newest = matrix_product(layer(x, features, filters, None, state), remember)
    key = node.operator.inputs[4]
    past = node.importer.state.load(key, replace(state, shape=(batch, memory - 1, filters)))
    window = concatenate([past, reshape(newest, [batch, 1, filters])], 1)
    node.importer.state.store(key, along(window, 1, 1, memory - 1))

    window = replace(reshape(window, [batch, memory, units, rank]), quantisation=state.quantisation)
    times = real(times) if x.is_float and not times.is_float else times
    weights = transpose(reshape(times, [units, rank, memory]), [2, 1, 0])
    return layer(window, weights, units, node.optional(3), y).apply(
        {"n": batch, "u": units}, {"t": memory, "r": rank}, "ntur", "tru", finish
    )
