"""Functions of one element."""

import math
from collections.abc import Callable

import numpy as np

from .. import curves, fixed_point, scalars
from ..kernels import Formula, elementwise, tabulated, widened
from ..lowering import Node, bound, centred, dequantise, lowers, quantise_steps, saturate
from ..scalars import Scalar, select
from ..tensors import Value

# Quantised, each of these is the real function between the two scales.
REAL_FUNCTIONS: dict[str, Formula] = {
    "CEIL": scalars.ceil,
    "COS": scalars.cos,
    "ELU": lambda x: select(x < 0, scalars.expm1(x), x),
    "EXP": scalars.exp,
    "FLOOR": scalars.floor,
    "LOGICAL_NOT": lambda x: ~x,
    "NEG": lambda x: -x,
    "ROUND": scalars.round_to_even,
    "SIGN": lambda x: (x > 0).to(x.dtype) - (x < 0).to(x.dtype),
    "SIN": scalars.sin,
    "SQUARE": lambda x: x * x,
}

RECTIFIERS = {
    "RELU": (0, math.inf),
    "RELU6": (0, 6),
    "RELU_N1_TO_1": (-1, 1),
    "RELU_0_TO_1": (0, 1),
}


def real_function(node: Node, function: Formula) -> Value:
    x, y = node[0], node.output
    if not x.is_quantised:
        return elementwise(function, x)
    if x.dtype == np.int16:
        table = curves.sampled(function, x.scale, x.zero_point, y.scale, y.zero_point)
        return elementwise(lambda it: curves.interpolate(table, widened(it)).to(y.dtype), x)
    inverse = np.float32(1) / y.scale
    return tabulated(lambda it: quantise_steps(function(dequantise(it, x)) * inverse, y), x)


def integer_function(node: Node, function: Callable[[Scalar], Scalar]) -> Value:
    """`function` counts from the zero point of the input to that of the result."""
    x, y = node[0], node.output
    return tabulated(lambda it: node.finish(function(centred(it, x)) + y.zero_point), x)


@lowers(*REAL_FUNCTIONS)
def plain(node: Node) -> Value:
    return real_function(node, REAL_FUNCTIONS[node.name])


@lowers("GELU")
def gelu(node: Node) -> Value:
    def function(x: Scalar) -> Scalar:
        if node.options.approximate:
            return x * 0.5 * (scalars.tanh((x + x * x * x * 0.044715) * (2 / math.pi) ** 0.5) + 1)
        return x * 0.5 * (scalars.erf(x * 0.5**0.5) + 1)

    return real_function(node, function)


@lowers("LOG")
def logarithm(node: Node) -> Value:
    y = node.output
    if not y.is_quantised:
        return real_function(node, scalars.log)
    least = np.float32(np.iinfo(y.dtype).min - y.zero_point) * y.scale
    return real_function(node, lambda x: select(x > 0, scalars.log(x), least))


@lowers("SQRT")
def square_root(node: Node) -> Value:
    x, y = node[0], node.output
    if not x.is_quantised:
        return elementwise(scalars.sqrt, x)

    def formula(it: Scalar) -> Scalar:
        steps = scalars.sqrt(dequantise(it, x).maximum(0)) / y.scale
        return quantise_steps(scalars.floor(steps), y)

    return tabulated(formula, x)


@lowers("RSQRT")
def inverse_square_root(node: Node) -> Value:
    x, y = node[0], node.output
    if not x.is_quantised:
        return real_function(node, lambda it: 1 / scalars.sqrt(it))
    factor, shift = fixed_point.multiplier(1 / (math.sqrt(x.scale) * y.scale))

    def function(it: Scalar) -> Scalar:
        # The root is held with 20 bits after the point.
        root, root_shift = fixed_point.inverse_root(it)
        held = fixed_point.rescale(it.like(1), root, root_shift - 20)
        return select(it > 0, fixed_point.rescale(held, factor, min(shift + 20, 62)), 2**16)

    return integer_function(node, function)


@lowers("ABS")
def magnitude(node: Node) -> Value:
    x, y = node[0], node.output
    if not x.is_quantised:
        return elementwise(lambda it: abs(widened(it)).to(x.dtype), x)
    return elementwise(lambda it: node.requantise(abs(centred(it, x)), x.scale / y.scale), x)


@lowers(*RECTIFIERS)
def rectify(node: Node) -> Value:
    x, y = node[0], node.output

    def formula(it: Scalar) -> Scalar:
        if x.is_quantised:
            it = fixed_point.scale(centred(it, x), x.scale / y.scale) + y.zero_point
        return bound(widened(it), *RECTIFIERS[node.name], y)

    return elementwise(formula, x)


@lowers("LEAKY_RELU")
def leaky_relu(node: Node) -> Value:
    x, y, alpha = node[0], node.output, node.options.alpha
    if not x.is_quantised:
        return elementwise(lambda it: select(it > 0, it, it * alpha), x)
    gains = x.scale / y.scale, x.scale * alpha / y.scale
    return integer_function(
        node, lambda it: select(it >= 0, *(fixed_point.scale(it, gain) for gain in gains))
    )


@lowers("HARD_SWISH")
def hard_swish(node: Node) -> Value:
    x, y = node[0], node.output
    if not x.is_quantised or x.dtype.itemsize > 1:
        return real_function(node, lambda it: it * (it + 3).clamp(0, 6) / 6)
    # It is all done in 16 bits, on an input that has seven more.
    fine = x.scale / 128

    def times(it: Scalar, real: float) -> tuple[Scalar, int]:
        """A 16-bit product, and the right shift that is still owed."""
        factor, shift = fixed_point.multiplier(real)
        return fixed_point.rescale_once(it, min((factor + 2**15) >> 16, 2**15 - 1), 15), shift - 31

    def function(it: Scalar) -> Scalar:
        it, thirds = it << 7, fine / (3 / 32768)
        ahead = max(30 - fixed_point.multiplier(thirds)[1], 0)
        gate, owed = times(saturate(it << min(ahead, 16), np.int16), thirds)
        gate = saturate(gate << 1, np.int16) if owed < 0 else fixed_point.shift_right(gate, owed)
        linear, owed = times(it, fine / y.scale)
        if owed < 0:
            raise ValueError("its scales are too far apart")
        return fixed_point.shift_right(((gate + 2**15) >> 1) * linear / 2**15, owed)

    return integer_function(node, function)


@lowers("LOGISTIC", "TANH")
def squash(node: Node) -> Value:
    x, is_tanh = node[0], node.name == "TANH"
    if x.dtype == np.int16:
        curve, gain = curves.tanh16 if is_tanh else curves.logistic16, curves.gain(x.scale)
        return elementwise(lambda it: curve(widened(it), *gain).to(np.int16), x)
    if x.dtype != np.int8:
        return real_function(node, scalars.tanh if is_tanh else curves.logistic)
    curve8 = curves.tanh8 if is_tanh else curves.logistic8
    return tabulated(lambda it: node.finish(curve8(centred(it, x), x.scale)), x)
