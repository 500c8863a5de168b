"""Operators that take, or replace, a box of a tensor."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...model import Refusal
from ..kernels import generate, lookup
from ..lowering import Node, lowers
from ..scalars import Scalar, known, select
from ..tensors import Value, along, extract, reshape


def take(x: Value, ranges: Sequence[range]) -> Value:
    sizes, steps = [len(it) for it in ranges], [it.step if len(it) > 1 else 1 for it in ranges]
    # IREE's native backend cannot look an element up in a slice that has steps.
    if set(steps) <= {1}:
        return extract(x, [it.start if it else 0 for it in ranges], sizes)

    def formula(at: list[Scalar]) -> Scalar:
        return lookup(x, *(n * it.step + it.start for n, it in zip(at, ranges, strict=True)))

    return generate(sizes, formula, x)


def reverse(x: Value, axes: Sequence[int]) -> Value:
    return take(x, [range(size)[:: -1 if at in axes else 1] for at, size in enumerate(x.shape)])


@lowers("REVERSE_V2")
def reversed_axes(node: Node) -> Value:
    return reverse(node[0], [node[0].axis(it) for it in node.integers(1)])


def corner(starts: Value, whole: Sequence[int], part: Sequence[int]) -> list[Scalar]:
    """Within a formula: where a box starts, moved so that it lies inside."""
    slack = [outer - inner for outer, inner in zip(whole, part, strict=True)]
    if min(slack, default=0) < 0 or starts.shape != (len(slack),):
        raise ValueError(f"a box of {list(part)} does not fit {list(whole)}")
    places = (lookup(starts, known(axis, np.int32)) for axis in range(len(slack)))
    return [it.clamp(0, most).to(np.int32) for it, most in zip(places, slack, strict=True)]


def moving_slice(x: Value, starts: Value, sizes: Sequence[int]) -> Value:
    """The kernel itself reads `starts`, so the host need not wait for them."""

    def formula(at: list[Scalar]) -> Scalar:
        return lookup(x, *map(Scalar.__add__, at, corner(starts, x.shape, sizes)))

    return generate(sizes, formula, x, starts)


@lowers("SLICE")
def plain_slice(node: Node) -> Value:
    x, sizes = node[0], node.shape(2)
    if node[1].constant is None:
        return moving_slice(x, node[1], node.declared_shape() if -1 in sizes else sizes)
    starts = node.integers(1)
    axes = zip(x.shape, starts, sizes, strict=True)
    return extract(x, starts, [whole - at if size == -1 else size for whole, at, size in axes])


@lowers("STRIDED_SLICE")
def strided_slice(node: Node) -> Value:
    """It means what the same index means to NumPy."""
    x, options, steps = node[0], node.options, node.integers(3)
    if node[1].constant is None or node[2].constant is None:
        return moving_strided_slice(node)
    index: list[Any] = []
    for axis, (begin, end, step) in enumerate(
        zip(node.integers(1), node.integers(2), steps, strict=True)
    ):
        bit = 1 << axis
        first = None if options.begin_mask & bit else begin
        last = None if options.end_mask & bit else end + begin * options.offset
        if (options.ellipsis_mask | options.new_axis_mask) & bit:
            index.append(... if options.ellipsis_mask & bit else None)
        else:
            index.append((first or 0) if options.shrink_mask & bit else slice(first, last, step))
    shape = np.broadcast_to(0, x.shape)[tuple(index)].shape
    index = [it for it in index if it is not None] + [...] * (... not in index)
    gap = index.index(...)
    index[gap : gap + 1] = [slice(None)] * (x.rank - len(index) + 1)
    picks = [range(size)[it] for size, it in zip(x.shape, index, strict=True)]
    return reshape(
        take(x, [range(it, it + 1) if isinstance(it, int) else it for it in picks]), shape
    )


def moving_strided_slice(node: Node) -> Value:
    """As in `x[i]` within a loop."""
    x, begins, options, shape = node[0], node[1], node.options, node.declared_shape()
    if options.ellipsis_mask or options.new_axis_mask or set(node.integers(3)) != {1}:
        raise Refusal("with bounds that are known only at run time, it must be a plain box")
    kept = iter(shape)
    sizes = [1 if options.shrink_mask >> axis & 1 else next(kept, 0) for axis in range(x.rank)]

    def formula(at: list[Scalar]) -> Scalar:
        for axis, size in enumerate(x.shape[: begins.size]):
            if not options.begin_mask >> axis & 1:
                begin = lookup(begins, known(axis, np.int32)).to(np.int32)
                at[axis] += select(begin < 0, begin + size, begin).clamp(0, size - sizes[axis])
        return lookup(x, *at)

    if any(size > whole for size, whole in zip(sizes, x.shape, strict=True)):
        raise ValueError(f"a box of {sizes} does not fit {list(x.shape)}")
    return reshape(generate(sizes, formula, x, begins), shape)


@lowers("DYNAMIC_UPDATE_SLICE")
def update_slice(node: Node) -> Value:
    x, update, starts = node.inputs

    def formula(at: list[Scalar]) -> Scalar:
        places = list(map(Scalar.__sub__, at, corner(starts, x.shape, update.shape)))
        nearest = [it.clamp(0, size - 1) for it, size in zip(places, update.shape, strict=True)]
        is_inside = functools.reduce(
            Scalar.__and__, map(Scalar.equals, places, nearest), known(True)
        )
        return select(is_inside, lookup(update, *nearest), lookup(x, *at))

    return generate(x.shape, formula, *node.inputs) if update.size else x


def pieces(x: Value, axis: int, sizes: Sequence[int]) -> list[Value]:
    if sum(sizes) != x.shape[axis]:
        raise ValueError(f"parts of {list(sizes)} do not make {x.shape[axis]}")
    starts = itertools.accumulate(sizes, initial=0)
    return [along(x, axis, start, size) for start, size in zip(starts, sizes, strict=False)]


@lowers("SPLIT")
def split(node: Node) -> list[Value]:
    x, count = node[1], len(node.operator.outputs)
    axis = x.axis(node.integers(0)[0])
    return pieces(x, axis, [x.shape[axis] // count] * count)


@lowers("SPLIT_V")
def split_unevenly(node: Node) -> list[Value]:
    x, sizes = node[0], node.integers(1)
    axis = x.axis(node.integers(2)[0])
    return pieces(x, axis, [x.shape[axis] - sum(sizes) - 1 if it == -1 else it for it in sizes])


@lowers("UNPACK")
def unpack(node: Node) -> list[Value]:
    x = node[0]
    axis = x.axis(node.options.axis)
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    return [reshape(it, shape) for it in pieces(x, axis, [1] * len(node.operator.outputs))]
