"""Changes of type and of scale."""

import numpy as np

from .. import scalars
from ..fixed_point import scale
from ..kernels import elementwise
from ..lowering import Node, centred, lowers, quantise, saturate
from ..scalars import Scalar, known
from ..tensors import Value, constant, hidden
from ..weights import MOST_IN_PLACE, stored_as


@lowers("CAST")
def cast(node: Node) -> Value:
    x, result = node[0], converted(node[0], node.output.dtype)
    # MLIR has no signs, so this could vanish and leave an input, with its own sign, as a result.
    is_resigned = x.type == result.type and x.dtype != result.dtype
    return hidden(result) if is_resigned and x.constant is None else result


def converted(x: Value, dtype: np.dtype[np.generic]) -> Value:
    result = elementwise(lambda it: it.to(dtype), x)
    is_halved = x.constant is not None and x.dtype == np.float16 and dtype == np.float32
    return stored_as(result, x.dtype) if is_halved and x.size > MOST_IN_PLACE else result


@lowers("QUANTIZE")
def quantize(node: Node) -> Value:
    x, y = node[0], node.output
    if x.is_float:
        return elementwise(lambda it: quantise(it, y), x)
    gain = x.scale / y.scale

    def formula(it: Scalar) -> Scalar:
        steps = centred(it, x) if gain == 1 else scale(centred(it, x), gain)
        return saturate(steps + y.zero_point, y.dtype).to(y.dtype)

    return elementwise(formula, x)


@lowers("DEQUANTIZE")
def dequantize(node: Node) -> Value:
    return converted(node[0], np.dtype(np.float32)) if node[0].is_float else real(node[0])


def real(x: Value) -> Value:
    """What a quantised tensor stands for. It may have a scale for each channel."""
    return elementwise(
        lambda it, zero, step: (it.to(np.int32) - zero).to(np.float32) * step, x, *steps_of(x)
    )


def steps_of(x: Value) -> tuple[Value, Value]:
    """The zero points and the scales, shaped to broadcast against `x`."""
    steps = x.quantisation
    if steps is None:
        raise ValueError("a tensor of integers has no scale")
    shape = [-1] + [1] * (x.rank - 1 - steps.axis) if steps.scales.size > 1 else []
    return constant(steps.zero_points.reshape(shape), "i4"), constant(steps.scales.reshape(shape))


@lowers("FAKE_QUANT")
def fake_quant(node: Node) -> Value:
    """The range is nudged so that zero is one of its steps."""
    options, f32 = node.options, np.float32
    top = f32(2**options.bits - 1)
    step = (f32(options.max) - f32(options.min)) / top
    zero = scalars.round_away(known(-f32(options.min) / step)).clamp(0, top)
    low, high = -zero * step, (top - zero) * step
    return elementwise(
        lambda x: scalars.round_away((x.clamp(low, high) - low) * (f32(1) / step)) * step + low,
        node[0],
    )


@lowers("BUCKETIZE")
def bucketize(node: Node) -> Value:
    def formula(x: Scalar) -> Scalar:
        x = x if x.is_float else x.to(np.float32)
        return sum(((x >= it).to(np.int32) for it in node.options.boundaries), known(0, np.int32))

    return elementwise(formula, node[0])
