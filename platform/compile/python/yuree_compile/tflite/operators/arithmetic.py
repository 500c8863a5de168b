"""Functions of two or more elements, with broadcasting."""

import functools
import math
import operator

import numpy as np

from .. import fixed_point, scalars
from ..kernels import Formula, elementwise, widened
from ..lowering import Node, centred, lowers
from ..scalars import Scalar, select
from ..tensors import Value, reshape


def floor_remainder(a: Scalar, b: Scalar) -> Scalar:
    rest = a % b
    return select(rounds_up(rest, b), rest + b, rest)


def floor_quotient(a: Scalar, b: Scalar) -> Scalar:
    rest, quotient = a % b, a / b
    excess = rounds_up(rest, b).to(a.dtype)
    if not a.is_float:
        return quotient - excess
    # The kernel divides in 64 bits, so a quotient just under a whole number must not round to it.
    may_round = (abs(quotient) > 0.5) & (abs(quotient) < 2**22)
    return select(may_round, scalars.round_away((a - rest) / b) - excess, scalars.floor(quotient))


def rounds_up(remainder: Scalar, divisor: Scalar) -> Scalar:
    return ((remainder < 0) & (divisor > 0)) | ((remainder > 0) & (divisor < 0))


def angle(y: Scalar, x: Scalar) -> Scalar:
    """Native kernels get signed zeros and pairs of infinities wrong, so they are given none."""

    def is_negative(it: Scalar) -> Scalar:
        return it.bitcast(f"i{it.dtype.itemsize}") < 0

    rise, run = abs(y), abs(x)
    alike = select(rise > 0, x.like(math.pi / 4), 0)
    acute = select(rise.equals(run), alike, scalars.atan2(rise, run))
    upper = select(is_negative(x), math.pi - acute, acute)
    return select(is_negative(y), -upper, upper)


def squared_difference(a: Scalar, b: Scalar) -> Scalar:
    return (a - b) * (a - b)


# What each does to numbers that are not quantised.
PLAIN: dict[str, Formula] = {
    "ADD": operator.add,
    "ADD_N": lambda *terms: functools.reduce(operator.add, terms),
    "ATAN2": angle,
    "BITWISE_XOR": operator.xor,
    "DIV": operator.truediv,
    "FLOOR_DIV": floor_quotient,
    "FLOOR_MOD": floor_remainder,
    "LOGICAL_AND": operator.and_,
    "LOGICAL_OR": operator.or_,
    "MAXIMUM": Scalar.maximum,
    "MINIMUM": Scalar.minimum,
    "MUL": operator.mul,
    "POW": scalars.power,
    "PRELU": lambda x, slope: select(x >= 0, x, x * slope),
    "SQUARED_DIFFERENCE": squared_difference,
    "SUB": operator.sub,
}

COMPARISONS: dict[str, Formula] = {
    "EQUAL": Scalar.equals,
    "NOT_EQUAL": lambda a, b: ~a.equals(b),
    "LESS": operator.lt,
    "LESS_EQUAL": operator.le,
    "GREATER": operator.gt,
    "GREATER_EQUAL": operator.ge,
}


@lowers(*PLAIN)
def arithmetic(node: Node) -> Value:
    if node[0].is_quantised and node.name in QUANTISED:
        return elementwise(functools.partial(QUANTISED[node.name], node), *node.inputs)
    if node[0].is_quantised and node.name not in ("MAXIMUM", "MINIMUM"):
        raise TypeError("it takes no quantised numbers")
    return elementwise(lambda *it: node.finish(PLAIN[node.name](*map(widened, it))), *node.inputs)


def aligned(x: Scalar, tensor: Value, bits: int, real: float) -> Scalar:
    """An element with `bits` more bits, multiplied by a ratio of scales."""
    factor, shift = fixed_point.multiplier(real)
    x = centred(x, tensor)
    if factor == 2**30 and shift - 30 <= bits:
        return x << (bits - (shift - 30))
    if shift > 31 and tensor.zero_point == np.iinfo(tensor.dtype).min:
        # Knowing the sign, the compiler would respell `rescale` as what vmla does in 64 bits.
        product = fixed_point.rescale_once(x, factor, 31 - bits)
        return (product + (1 << (shift - 32))) >> (shift - 31)
    return fixed_point.rescale(x << bits, factor, shift)


def add(node: Node, *terms: Scalar) -> Scalar:
    """The terms meet at twice the coarsest scale."""
    bits = 15 if node[0].dtype == np.int16 else 20
    common = 2 * max(it.scale for it in node.inputs)
    pairs = list(zip(terms, node.inputs, strict=True))
    if node.name == "ADD_N":
        # The only kernel for this starts its sum from the integer 0, not the real one.
        pairs.append((terms[0].like(0), node[0]))
    total = PLAIN[node.name](*(aligned(x, it, bits, it.scale / common) for x, it in pairs))
    return node.requantise(total, common / (2**bits * node.output.scale))


def square_difference(node: Node, a: Scalar, b: Scalar) -> Scalar:
    bits = 0 if node[0].dtype == np.int16 else 7
    common = 2 * max(it.scale for it in node.inputs)
    pairs = zip((a, b), node.inputs, strict=True)
    square = squared_difference(*(aligned(x, it, bits, it.scale / common) for x, it in pairs))
    return node.requantise(square, common * common / (4**bits * node.output.scale))


def product_scale(node: Node) -> float:
    return node[0].scale * node[1].scale / node.output.scale


def multiply(node: Node, a: Scalar, b: Scalar) -> Scalar:
    return node.requantise(centred(a, node[0]) * centred(b, node[1]), product_scale(node))


def prelu(node: Node, a: Scalar, slope: Scalar) -> Scalar:
    x, gain = centred(a, node[0]), node[0].scale / node.output.scale
    return select(x >= 0, node.requantise(x, gain), multiply(node, a, slope))


def divide(node: Node, a: Scalar, b: Scalar) -> Scalar:
    """The dividend fills 32 bits, and is multiplied by a reciprocal."""
    a, b, y = centred(a, node[0]), centred(b, node[1]), node.output
    a = select(b < 0, -a, a)
    inverse, zeros = fixed_point.reciprocal(abs(b).maximum(1))
    headroom = scalars.leading_zeros(a ^ (a >> 31)) - 1
    quotient = fixed_point.times(a << headroom, inverse)
    factor, shift = fixed_point.multiplier(node[0].scale / (node[1].scale * y.scale))
    shifts = (headroom - zeros + (shift + 31)).clamp(31, 63)
    return node.finish(fixed_point.rescale(quotient, factor, shifts) + y.zero_point)


QUANTISED: dict[str, Formula] = {
    "ADD": add,
    "ADD_N": add,
    "DIV": divide,
    "MUL": multiply,
    "PRELU": prelu,
    "SQUARED_DIFFERENCE": square_difference,
    "SUB": add,
}


@lowers("RIGHT_SHIFT")
def right_shift(node: Node) -> Value:
    most = 8 * node[0].dtype.itemsize - 1
    return elementwise(
        lambda x, by: (widened(x) >> widened(by).clamp(0, most)).to(x.dtype), *node.inputs
    )


@lowers(*COMPARISONS)
def compare(node: Node) -> Value:
    def comparable(x: Scalar, tensor: Value) -> Scalar:
        # The kernels go to steps of 1/256, but order 16-bit numbers as they are.
        is_rescaled = tensor.is_quantised and (tensor.dtype.itemsize == 1 or node.name == "EQUAL")
        return aligned(x, tensor, 8, tensor.scale) if is_rescaled else widened(x)

    inputs = node.inputs
    return elementwise(lambda *it: COMPARISONS[node.name](*map(comparable, it, inputs)), *inputs)


@lowers("SELECT", "SELECT_V2")
def choose(node: Node) -> Value:
    condition, chosen, other = node.inputs
    if node.name == "SELECT" and condition.rank == 1 < chosen.rank:
        condition = reshape(condition, [-1] + [1] * (chosen.rank - 1))
    return elementwise(select, condition, chosen, other)
