"""Matrix products."""

import numpy as np

from ...model import Refusal
from .. import fixed_point, products, schema
from ..kernels import Formula, broadcast_read, elementwise, loops_of
from ..lowering import Node, lowers
from ..products import Layer
from ..scalars import Scalar
from ..tensors import Value, reshape, transpose
from .conversions import real


def layer(node: Node, x: Value, weights: Value, channels: list[int], bias: Value | None) -> Layer:
    """The product of a convolution or a dense layer, whose options it reads."""
    if x.is_float:
        return products.for_floats(x, weights, channels, bias)
    gains = x.scale * products.scales_of(weights).astype(np.float64) / node.output.scale
    bias_type = bias.dtype.name if bias else schema.TYPES[getattr(node.options, "bias_type", 0)]
    is_wide = x.dtype == np.int16 and (bias_type != "int32" or node.name == "TRANSPOSE_CONV")
    return Layer(x, weights, channels, bias, gains, is_wide)


def finish(node: Node, total: Scalar) -> Scalar:
    return node.finish(total if total.is_float else total + node.output.zero_point)


def matrix_product(layer: Layer, finish: Formula) -> Value:
    """Of rows, and weights that have a column for each channel."""
    (rows, terms), (depth, columns) = layer.x.shape, layer.weights.shape
    if terms != depth:
        raise ValueError(f"its input has rows of {terms}, but its weights have rows of {depth}")
    return layer.apply({"m": rows, "n": columns}, {"k": terms}, ["m", "k"], ["k", "n"], finish)


@lowers("FULLY_CONNECTED")
def fully_connected(node: Node) -> Value:
    if node.options.is_shuffled:
        raise Refusal("shuffled weights are not supported")
    x, weights = node[0], transpose(node[1], [1, 0])
    depth, units = weights.shape
    product = layer(node, reshape(x, [-1, depth]), weights, [units], node.optional(2))
    result = matrix_product(product, lambda it: finish(node, it))
    return reshape(result, [*x.shape[:-1], units]) if node.options.keep_dims else result


@lowers("BATCH_MATMUL")
def batch_matmul(node: Node) -> Value:
    x, y = node.inputs
    y = real(y) if x.is_float and not y.is_float else y
    batch = loops_of(np.broadcast_shapes(x.shape[:-2], y.shape[:-2]))
    left = dict(zip("km" if node.options.adjoint_x else "mk", x.shape[-2:], strict=True))
    right = dict(zip("nk" if node.options.adjoint_y else "kn", y.shape[-2:], strict=True))
    if left["k"] != right["k"]:
        raise ValueError(f"it cannot multiply {list(x.shape)} by {list(y.shape)}")
    reads = [broadcast_read(x, batch | left), broadcast_read(y, batch | right)]
    outer, inner = batch | {"m": left["m"], "n": right["n"]}, {"k": left["k"]}
    if x.is_float:
        return products.contract(outer, inner, reads, x.dtype)
    gain = x.scale * y.scale / node.output.scale
    sums = products.contract(outer, inner, reads, np.dtype("i8" if x.dtype == np.int16 else "i4"))
    if sums.dtype == np.int32:
        return elementwise(lambda it: node.requantise(it, gain), sums)
    factor, shift = map(int, fixed_point.shortened(*fixed_point.multipliers(gain)))
    return elementwise(lambda it: finish(node, fixed_point.rescale_once(it, factor, shift)), sums)
