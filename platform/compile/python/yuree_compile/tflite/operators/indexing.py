"""Operators that read or write where a tensor of indices says."""

import math
from collections.abc import Sequence

import numpy as np

from ..kernels import elementwise, generate, lookup, nest, position, widened
from ..lowering import Node, lowers
from ..scalars import Scalar, known, select
from ..tensors import Value, constant, reshape
from .conversions import steps_of
from .shapes import broadcast, with_axis


def flat_indices(indices: Value, sizes: Sequence[int]) -> Value:
    """One number for each run of coordinates along the last axis, or -1 if it is outside `sizes`."""

    def formula(at: list[Scalar]) -> Scalar:
        flat, is_inside = known(0, np.int32), known(True)
        for axis, size in enumerate(sizes):
            index = widened(lookup(indices, *at, known(axis, np.int32)))
            flat, is_inside = (
                flat * size + index.to(np.int32),
                is_inside & (index >= 0) & (index < size),
            )
        return select(is_inside, flat, -1)

    flat = generate(indices.shape[:-1], formula, indices)
    if flat.constant is not None and (flat.constant < 0).any():
        raise ValueError(f"an index is outside {list(sizes)}")
    return flat


def gather(node: Node, x: Value, rows: Value) -> Value:
    """From `x[batch, outer, row, inner]` and `rows[batch, pick]`, `[batch, outer, pick, inner]`.

    For the row -1, the call fails where the driver checks its reads. Elsewhere it gives row 0.
    """
    (batches, outer, count, inner), flat = x.shape, reshape(x, [-1])
    beyond = (2**31 - 1) // x.dtype.itemsize

    def formula(at: list[Scalar]) -> Scalar:
        row = lookup(rows, at[0], at[2])
        place = ((at[0] * outer + at[1]) * count + row.maximum(0)) * inner + at[3]
        is_checked = node.importer.traps and rows.constant is None
        return lookup(flat, select(row >= 0, place, beyond) if is_checked else place)

    return generate([batches, outer, rows.shape[1], inner], formula, flat, rows)


def gather_along(node: Node, x: Value, indices: Value, axis: int, batch_axes: int = 0) -> Value:
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    batches = math.prod(x.shape[:batch_axes])
    rows = flat_indices(reshape(indices, [batches, -1, 1]), [x.shape[axis]])
    source = reshape(x, [batches, math.prod(before[batch_axes:]), x.shape[axis], math.prod(after)])
    return reshape(gather(node, source, rows), [*before, *indices.shape[batch_axes:], *after])


@lowers("GATHER")
def gather_axis(node: Node) -> Value:
    (x, indices), options = node.inputs, node.options
    batch_axes = options.batch_dims + indices.rank * (options.batch_dims < 0)
    return gather_along(node, x, indices, x.axis(options.axis), batch_axes)


@lowers("GATHER_ND")
def gather_nd(node: Node) -> Value:
    x, indices = node.inputs
    sizes, rest = x.shape[: indices.shape[-1]], x.shape[indices.shape[-1] :]
    rows = reshape(flat_indices(indices, sizes), [1, -1])
    source = reshape(x, [1, 1, math.prod(sizes), math.prod(rest)])
    return reshape(gather(node, source, rows), [*indices.shape[:-1], *rest])


@lowers("EMBEDDING_LOOKUP")
def embedding_lookup(node: Node) -> Value:
    indices, table = node.inputs
    rows = gather_along(node, table, indices, 0)
    if table.dtype == node.output.dtype:
        return rows
    _, scales = steps_of(table)
    scales = gather_along(node, scales, indices, 0) if scales.rank == table.rank else scales
    # The kernels read even `uint8` as signed and symmetric.
    return elementwise(lambda it, scale: it.to(np.int8).to(np.float32) * scale, rows, scales)


@lowers("ONE_HOT")
def one_hot(node: Node) -> Value:
    indices = with_axis(node[0], node.options.axis)
    classes = constant(np.arange(node.integers(1)[0]), indices.dtype)
    classes = reshape(classes, [-1] + [1] * (indices.rank - 1 - indices.axis(node.options.axis)))
    return elementwise(
        lambda index, each, on, off: select(index.equals(each), on, off),
        *(indices, classes, reshape(node[2], []), reshape(node[3], [])),
    )


@lowers("SCATTER_ND")
def scatter_nd(node: Node) -> Value:
    """Each result looks through all the updates, so no two threads write one element."""
    indices, shape = node[0], node.shape(2)
    sizes = shape[: indices.shape[-1]]
    rows = reshape(flat_indices(indices, sizes), [-1])
    updates = reshape(node[1], [rows.size, -1])
    sums = nest(
        {"row": math.prod(sizes), "i": updates.shape[1]},
        {"update": rows.size},
        [(rows, ["update"]), (updates, ["update", "i"])],
        lambda total, row, it: total + select(row.equals(position(0)), it.to(total.dtype), 0),
        known(0, np.int32 if updates.dtype.kind == "b" else widened(known(0, updates.dtype)).dtype),
    )
    return reshape(elementwise(lambda it: it.to(updates.dtype), sums), shape)


@lowers("SPARSE_TO_DENSE")
def sparse_to_dense(node: Node) -> Value:
    shape, default = node.shape(1), reshape(node[3], [])
    places = flat_indices(reshape(node[0], [-1, len(shape)]), shape)
    values = broadcast(node[2], places.shape)
    # The last update of each element, if it has one.
    last = nest(
        {"place": math.prod(shape)},
        {"update": places.size},
        [(places, ["update"])],
        lambda found, it: found.maximum(select(it.equals(position(0)), position(1), -1)),
        known(-1, np.int32),
    )
    result = elementwise(
        lambda it, rest: select(it >= 0, lookup(values, it.maximum(0)), rest), last, default
    )
    return reshape(result, shape)
