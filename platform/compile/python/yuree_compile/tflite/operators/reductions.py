"""Reductions, scans and rankings along axes."""

import math
from collections.abc import Sequence

import numpy as np

from ...model import Refusal
from .. import fixed_point, text
from ..kernels import (
    Formula,
    elementwise,
    extreme,
    generate,
    lookup,
    nest,
    position,
    reduce,
    widened,
)
from ..lowering import Node, centred, lowers
from ..scalars import Number, Scalar, known, select
from ..tensors import Value, empty, filled, pad, reshape
from .slices import reverse

# Ranking takes a comparison for each pair of elements.
MOST_RANKED = 1 << 12

FOLDS: dict[str, tuple[Formula, Number]] = {
    "REDUCE_PROD": (Scalar.__mul__, 1),
    "REDUCE_ANY": (Scalar.__or__, 0),
    "REDUCE_ALL": (Scalar.__and__, 1),
}


def fold(x: Value, axes: Sequence[int], formula: Formula, start: Number) -> Value:
    """In at least 32 bits."""
    first = known(start, np.int32) if x.dtype.kind == "b" else widened(known(start, x.dtype))
    return reduce(lambda total, it: formula(total, it.to(total.dtype)), first, axes, x)


def extremum(x: Value, axes: Sequence[int], is_maximum: bool) -> Value:
    start = extreme(x.dtype, -1 if is_maximum else 1)
    return fold(x, axes, Scalar.maximum if is_maximum else Scalar.minimum, start)


@lowers("SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN", *FOLDS)
def reduction(node: Node) -> Value:
    x = node[0]
    axes = sorted({x.axis(it) for it in node.integers(1)}) if x.rank else []
    if node.name in ("SUM", "MEAN"):
        result = total(node, axes)
    elif node.name not in FOLDS:
        result = elementwise(node.finish, extremum(x, axes, node.name == "REDUCE_MAX"))
    elif x.is_quantised:
        raise TypeError("it takes no quantised numbers")
    else:
        result = elementwise(node.finish, fold(x, axes, *FOLDS[node.name]))
    kept = [size for axis, size in enumerate(x.shape) if axis not in axes]
    return result if node.options.keep_dims else reshape(result, kept)


def total(node: Node, axes: Sequence[int]) -> Value:
    x, y = node[0], node.output
    count, is_mean = math.prod(x.shape[it] for it in axes), node.name == "MEAN"
    if not x.is_quantised:
        wide = elementwise(lambda it: it.to(np.int64), x) if is_mean and not x.is_float else x
        sums = fold(wide, axes, Scalar.__add__, 0)
        return elementwise(lambda it: node.finish(it / count if is_mean else it), sums)
    factor, shift = fixed_point.multiplier(x.scale / y.scale)
    if is_mean:
        bits = min(count.bit_length() - 1, 62 - shift)
        factor, shift = (factor << bits) // count, shift + bits

    def formula(it: Scalar) -> Scalar:
        steps = fixed_point.rescale(it - x.zero_point * count, factor, shift)
        return node.finish(steps + y.zero_point)

    return elementwise(formula, fold(x, axes, Scalar.__add__, 0))


@lowers("ARG_MAX", "ARG_MIN")
def arg_extremum(node: Node) -> Value:
    """The first position that holds the extremum."""
    x = node[0]
    axis = x.axis(node.integers(1)[0])
    x = elementwise(lambda it: it.to(np.uint8), x) if x.dtype.kind == "b" else x
    best, last = extremum(x, [axis], node.name == "ARG_MAX"), x.shape[axis] - 1

    def formula(first: Scalar, it: Scalar, best: Scalar) -> Scalar:
        # The axis that is reduced is the innermost loop.
        return first.minimum(select(widened(it).equals(best), position(x.rank - 1), last))

    shape = x.shape[:axis] + x.shape[axis + 1 :]
    found = reduce(formula, known(last, np.int32), [axis], x, best) if last else None
    return elementwise(node.finish, reshape(found, shape) if found else filled(shape, 0, np.int32))


@lowers("TOPK_V2")
def top_k(node: Node) -> list[Value]:
    """An element's rank is how many come before it, and ties go by position."""
    *batch, length = node[0].shape
    x, (count,) = reshape(node[0], [-1, length]), node.integers(1)
    if not 0 < count <= length <= MOST_RANKED:
        raise Refusal(f"it can choose among at most {MOST_RANKED}, not {count} of {length}")

    def count_ahead(rank: Scalar, mine: Scalar, other: Scalar) -> Scalar:
        mine, other = widened(mine), widened(other)
        is_ahead = (other > mine) | (other.equals(mine) & (position(2) < position(1)))
        return rank + is_ahead.to(np.int32)

    def find(found: Scalar, rank: Scalar) -> Scalar:
        return found.maximum(select(rank.equals(position(1)), position(2), 0))

    rows, zero = {"row": x.shape[0]}, known(0, np.int32)
    pairs = [(x, ["row", "i"]), (x, ["row", "j"])]
    ranks = nest(rows | {"i": length}, {"j": length}, pairs, count_ahead, zero)
    places = nest(rows | {"k": count}, {"i": length}, [(ranks, ["row", "i"])], find, zero)
    values = generate(places.shape, lambda at: lookup(x, at[0], lookup(places, *at)), x, places)
    indices = elementwise(lambda it: it.to(node.operator.outputs[1].dtype), places)
    return [reshape(it, [*batch, count]) for it in (values, indices)]


@lowers("CUMSUM")
def cumulative_sum(node: Node) -> Value:
    x = node[0]
    axis = x.axis(node.integers(1)[0])
    terms = elementwise(lambda it: centred(it, x), x) if x.is_quantised else x
    terms = reverse(terms, [axis] * node.options.reverse)
    if node.options.exclusive:
        terms = pad(terms, [(1, -1) if it == axis else (0, 0) for it in range(x.rank)], 0)
    sums = reverse(scan(terms, axis), [axis] * node.options.reverse)
    if not x.is_quantised:
        return sums
    # As in ADD_N, each term gains 19 bits, and the sum starts from the integer 0.
    gain = x.scale / (2**19 * node.output.scale)
    return elementwise(lambda it: node.requantise((it - x.zero_point) << 19, gain), sums)


def scan(x: Value, axis: int) -> Value:
    last = filled(x.shape[:axis] + x.shape[axis + 1 :], 0, x.dtype)
    a, b, name = Scalar(x.dtype, text.fresh()), Scalar(x.dtype, text.fresh()), text.fresh()
    with text.block() as body:
        text.write(f"iree_linalg_ext.yield {(a + b).name} : {a.type}")
    outputs = f"{empty(x.shape, x.dtype).name}, {last.use()} : {x.type}, {last.type}"
    text.write(
        f"{name}:2 = iree_linalg_ext.scan dimension({axis}) inclusive(true) ins({x.typed()})",
        f"outs({outputs}) {{ ^body({a.name}: {a.type}, {b.name}: {b.type}):",
        *body,
        f"}} -> {x.type}, {last.type}",
    )
    return Value(x.shape, x.dtype, f"{name}#0")
