"""Pools."""

import functools
from collections.abc import Sequence

import numpy as np

from .. import fixed_point, scalars
from ..kernels import Formula, elementwise, extreme, nest, widened
from ..lowering import Node, lowers
from ..scalars import Array, Number, Scalar, known, select
from ..tensors import Value, constant, empty
from ..windows import Slide, Windows, slides

# With up to this many terms, a multiplication gives the rounded mean of any 16-bit numbers.
MOST_MULTIPLIED = 1 << 13


def pool(x: Value, at: Sequence[Slide], formula: Formula, start: Number) -> Value:
    """`start` is the padding too."""
    windows = Windows(x, at, start)
    # This operand only gives the window's loops their lengths.
    window = empty(list(windows.inner.values()), x.dtype), list(windows.inner)
    return nest(
        windows.outer | {"c": x.shape[-1]},
        windows.inner,
        [(windows.image, [*windows.axes, "c"]), window],
        lambda total, it, _: formula(total, widened(it)),
        widened(known(start, x.dtype)),
    )


def slides_of(node: Node) -> list[Slide]:
    return slides(node[0].shape[1:3], [node.options.height, node.options.width], node.options)


def counts(x: Value, at: Sequence[Slide]) -> Array:
    """How many pixels of the image each window holds."""
    lengths = []
    for size, it in zip(x.shape[1:3], at, strict=True):
        starts = np.arange(it.count) * it.stride - it.before
        lengths.append(np.minimum(starts + it.taps, size) - np.maximum(starts, 0))
    return np.asarray(functools.reduce(np.outer, lengths))[..., None]


@lowers("MAX_POOL_2D")
def max_pool(node: Node) -> Value:
    x = node[0]
    return elementwise(node.finish, pool(x, slides_of(node), Scalar.maximum, extreme(x.dtype, -1)))


@lowers("AVERAGE_POOL_2D")
def average_pool(node: Node) -> Value:
    x, at = node[0], slides_of(node)
    sums, count = pool(x, at, Scalar.__add__, 0), counts(x, at)
    if x.is_float:
        return elementwise(lambda it, n: node.finish(it / n), sums, constant(count, x.dtype))
    if count.max() > MOST_MULTIPLIED:
        return elementwise(
            lambda it, n: node.finish((it + select(it > 0, n >> 1, -(n >> 1))) / n),
            *(sums, constant(count, np.int32)),
        )
    # A multiplier that is a little too large takes ties away from zero.
    shifts = 29 + np.frexp(count)[1].astype(np.int64)
    factors = constant((1 << shifts) // count + 1, np.int32)
    return elementwise(
        lambda *it: node.finish(fixed_point.rescale_once(*it)),
        *(sums, factors, constant(shifts, np.uint8)),
    )


def add_square(total: Scalar, x: Scalar) -> Scalar:
    return total + x * x


@lowers("L2_POOL_2D")
def l2_pool(node: Node) -> Value:
    x, at = node[0], slides_of(node)
    sums, count = pool(x, at, add_square, 0), constant(counts(x, at), x.dtype)
    return elementwise(lambda it, n: node.finish(scalars.sqrt(it / n)), sums, count)
