"""Softmax and its kin, which normalise along the last axis."""

import math

import numpy as np

from .. import curves, fixed_point, scalars
from ..kernels import Formula, elementwise, lookup, reduce, widened
from ..lowering import Node, centred, lowers, saturate
from ..scalars import Scalar, known, select
from ..tensors import Value, constant
from .reductions import extremum


def row_sums(formula: Formula, dtype: np.dtype[np.generic] | str, *operands: Value) -> Value:
    last = [operands[0].rank - 1]
    return reduce(lambda total, *it: total + formula(*it), known(0, dtype), last, *operands)


def below(top: Scalar, it: Scalar) -> Scalar:
    """The mask changes nothing, but shows a program how little of the weights the table is."""
    return (top - widened(it)) & 0xFF


def exponentials(x: Value, beta: float) -> tuple[Value, Value, Value]:
    """For bytes: the greatest of each row, a table of `Q0` for distances below it, and `Q12` sums."""
    distances = known(np.arange(256), np.int32)
    fixed, radius = curves.to_fixed(-distances, beta * x.scale, 5)
    powers = select(distances <= radius, fixed_point.exp_of_negative(fixed, 5), 0)
    table, top = constant(powers.known), extremum(x, [x.rank - 1], True)
    # Each term is at most 2**19.
    dtype = "int32" if x.shape[-1] < 2**12 else "int64"

    def term(it: Scalar, top: Scalar) -> Scalar:
        return (((lookup(table, below(top, it)) >> 11) + 1) >> 1).to(dtype)

    sums = row_sums(term, dtype, x, top)
    if dtype == "int64":
        sums = elementwise(lambda it: it.minimum(fixed_point.ONE).to(np.int32), sums)
    return top, table, sums


@lowers("SOFTMAX")
def softmax(node: Node) -> Value:
    x, y, beta = node[0], node.output, node.options.beta
    if x.is_float:
        top = extremum(x, [x.rank - 1], True)
        powers = elementwise(lambda it, top: scalars.exp((it - top) * beta), x, top)
        return elementwise(Scalar.__truediv__, powers, row_sums(lambda it: it, x.dtype, powers))
    if x.dtype == np.int16:
        return softmax16(x, beta)
    top, table, sums = exponentials(x, beta)
    limits = np.iinfo(y.dtype)

    def formula(it: Scalar, top: Scalar, total: Scalar) -> Scalar:
        inverse, zeros = fixed_point.reciprocal(total)
        shift = ((31 + 31 + 12 - limits.bits) - zeros).minimum(63)
        share = fixed_point.rescale(lookup(table, below(top, it)), inverse, shift)
        return saturate(share + limits.min, y.dtype).to(y.dtype)

    return elementwise(formula, x, top, sums)


def softmax16(x: Value, beta: float) -> Value:
    """Both the exponential, from -10 to 0, and the reciprocal, from 1 to 2, are interpolated."""
    exps = curves.sampled(scalars.exp, 10 / 65535, 32767, 2 / 65535, 0)
    inverses = curves.sampled(lambda it: 1 / (it + 1), 1 / 65535, -32768, 2 / 65535, 0)
    gain = x.scale * beta / (10 / 65535)

    def exponential(it: Scalar, top: Scalar) -> Scalar:
        place = fixed_point.scale(widened(it) - top, gain) + 32767
        return curves.interpolate(exps, saturate(place, np.int16))

    def share(power: Scalar, total: Scalar) -> Scalar:
        zeros = scalars.leading_zeros(total)
        fraction = (((total << (zeros - 1)) >> 13) + 1 >> 1) - (2**15 + 2**16)
        inverse = curves.interpolate(inverses, saturate(fraction, np.int16))
        return fixed_point.rescale_once(power, inverse, 31 - zeros).clamp(0, 32767).to(np.int16)

    powers = elementwise(exponential, x, extremum(x, [x.rank - 1], True))
    return elementwise(share, powers, row_sums(lambda it: it, "int32", powers))


@lowers("LOG_SOFTMAX")
def log_softmax(node: Node) -> Value:
    x, y = node[0], node.output
    if x.is_float:
        top = extremum(x, [x.rank - 1], True)
        sums = row_sums(lambda it, top: scalars.exp(it - top), x.dtype, x, top)
        return elementwise(lambda it, top, total: it - top - scalars.log(total), x, top, sums)
    if x.dtype.itemsize > 1:
        raise TypeError(f"it takes no {x.dtype}")
    top, _, sums = exponentials(x, 1)

    def formula(it: Scalar, top: Scalar, total: Scalar) -> Scalar:
        # Anything below -16 saturates, so the distance need not go further.
        distance = (widened(it) - top).maximum(-math.ceil(16 / x.scale))
        steps = curves.to_fixed(distance, x.scale, 5)[0] - logarithm(total)
        return node.finish(fixed_point.shift_right(steps, 22) + y.zero_point)

    return elementwise(formula, x, top, sums)


def logarithm(x: Scalar) -> Scalar:
    """`Q5` from a `Q12` of at least 1. The kernel's own approximation is as close as 2**-21 or so."""
    return (scalars.log(x.to(np.float32) * 2.0**-19) * 2.0**26).to(np.int32)


@lowers("L2_NORMALIZATION")
def l2_normalization(node: Node) -> Value:
    x = node[0]
    if x.is_float:
        sums = row_sums(lambda it: it * it, x.dtype, x)
        return elementwise(lambda it, total: it / scalars.sqrt(total).maximum(1e-6), x, sums)

    def formula(it: Scalar, total: Scalar) -> Scalar:
        # The result counts steps of 1/128, and the two kernels bring that in at different points.
        factor, shift = fixed_point.inverse_root(total)
        if x.dtype == np.uint8:
            return node.finish(fixed_point.rescale(centred(it, x) << 7, factor, shift) + 128)
        return node.finish(fixed_point.rescale(centred(it, x), factor, shift - 7))

    sums = row_sums(lambda it: centred(it, x) * centred(it, x), "int32", x)
    return elementwise(formula, x, sums)
