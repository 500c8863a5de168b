"""Resizing of images. Which pixels each result reads, and with what weights, is worked out here."""

from types import SimpleNamespace

import numpy as np

from ..kernels import generate, lookup
from ..lowering import Node, lowers
from ..scalars import Array, Scalar, select
from ..tensors import Value, constant

# Integers are weighted in steps of 2**-10 along each axis.
UNIT = 1 << 10


def result_shape(node: Node) -> list[int]:
    batch, _, _, channels = node[0].shape
    sizes = node.integers(1) if node[1].constant is not None else node.declared_shape()[1:3]
    return [batch, *sizes, channels]


def spans(size: int, count: int, options: SimpleNamespace) -> tuple[int, int]:
    """Two lengths whose ratio is that of the input's pixels to the result's."""
    return (size - 1, count - 1) if options.align_corners and count > 1 else (size, count)


def centres(size: int, count: int, options: SimpleNamespace) -> Array:
    old, new = map(np.float32, spans(size, count, options))
    places = np.arange(count, dtype=np.float32) + np.float32(options.half_pixel_centers / 2)
    return places * (old / new)


@lowers("RESIZE_NEAREST_NEIGHBOR")
def nearest(node: Node) -> Value:
    x, shape, options = node[0], result_shape(node), node.options

    def source(axis: int, at: Scalar) -> Scalar:
        places = centres(x.shape[axis], shape[axis], options).astype(np.float64)
        picks = np.minimum(np.floor(places + options.align_corners / 2), x.shape[axis] - 1)
        return lookup(constant(picks, np.int32), at)

    return generate(
        shape, lambda at: lookup(x, at[0], source(1, at[1]), source(2, at[2]), at[3]), x
    )


def neighbours(size: int, count: int, options: SimpleNamespace, is_fixed: bool) -> list[Value]:
    """The pixel before each result, the one after, and the weight of the one after."""
    if is_fixed:
        old, new = spans(size, count, options)
        step = (UNIT * old + new // 2) // new
        fine = np.arange(count) * step + options.half_pixel_centers * (step // 2 - UNIT // 2)
        places = fine / UNIT
    else:
        places = centres(size, count, options) - np.float32(options.half_pixel_centers / 2)
    before, after = (it(places).clip(0, size - 1) for it in (np.floor, np.ceil))
    weights = (
        constant((places - before) * UNIT, np.int32) if is_fixed else constant(places - before)
    )
    return [constant(before, np.int32), constant(after, np.int32), weights]


@lowers("RESIZE_BILINEAR")
def bilinear(node: Node) -> Value:
    x, shape = node[0], result_shape(node)
    # The kernel for `uint8` works in floats.
    is_fixed = x.dtype.kind == "i"
    rows, columns = (neighbours(x.shape[it], shape[it], node.options, is_fixed) for it in (1, 2))
    dtype = np.dtype(f"i{4 * x.dtype.itemsize}" if is_fixed else np.float32)

    def sides(tables: list[Value], at: Scalar) -> list[tuple[Scalar, Scalar]]:
        before, after, weight = (lookup(it, at) for it in tables)
        return [(before, (UNIT if is_fixed else 1) - weight.to(dtype)), (after, weight.to(dtype))]

    def formula(at: list[Scalar]) -> Scalar:
        vertical, horizontal = sides(rows, at[1]), sides(columns, at[2])
        terms = [
            lookup(x, at[0], row, column, at[3]).to(dtype) * down * across
            for column, across in horizontal
            for row, down in vertical
        ]
        total = sum(terms[1:], terms[0])
        if is_fixed:
            half = UNIT * UNIT // 2
            return ((total + select(total > 0, total.like(half), half - 1)) >> 20).to(x.dtype)
        return total if x.is_float else (total + 0.5).to(x.dtype)

    return generate(shape, formula, x)
