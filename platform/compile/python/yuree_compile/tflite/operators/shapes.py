"""Operators on shapes, and those that keep every element."""

from collections.abc import Sequence

import numpy as np

from .. import scalars
from ..kernels import elementwise, generate, lookup
from ..lowering import Node, lowers, saturate
from ..scalars import Scalar, select
from ..tensors import Value, concatenate, constant, filled, pad, reshape, transpose


@lowers("SHAPE")
def shape_of(node: Node) -> Value:
    return constant(node[0].shape, node.output.dtype)


@lowers("RANK")
def rank_of(node: Node) -> Value:
    return constant(node[0].rank, np.int32)


@lowers("BROADCAST_ARGS")
def broadcast_shapes(node: Node) -> Value:
    length = max(it.size for it in node.inputs)
    shapes = [concatenate([filled([length - it.size], 1, it.dtype), it], 0) for it in node.inputs]
    return elementwise(lambda a, b: select(a.equals(1), b, a), *shapes)


@lowers("RANGE")
def count_up(node: Node) -> Value:
    first, end, step = (it.constant for it in node.inputs)
    if first is None or end is None or step is None:
        shape: Sequence[int] = node.declared_shape()
    else:
        shape = [int(np.ceil(((end - first) / step).item()))]
    start, delta = reshape(node[0], []), reshape(node[2], [])
    return generate(
        shape, lambda at: at[0].to(start.dtype) * lookup(delta) + lookup(start), start, delta
    )


@lowers("RESHAPE")
def reshaped(node: Node) -> Value:
    shape = node.optional(1)
    if shape and shape.rank == 1:
        return reshape(node[0], node.shape(1))
    # Old files have the shape as an option, in which [0] stands for a scalar.
    return reshape(node[0], [it for it in node.options.new_shape or node.declared_shape() if it])


def with_axis(x: Value, axis: int) -> Value:
    return reshape(x, np.expand_dims(np.broadcast_to(0, x.shape), axis).shape)


@lowers("EXPAND_DIMS")
def expand_dims(node: Node) -> Value:
    return with_axis(node[0], node.integers(1)[0])


@lowers("SQUEEZE")
def squeeze(node: Node) -> Value:
    x, axes = node[0], tuple({node[0].axis(it) for it in node.options.axes})
    return reshape(x, np.broadcast_to(0, x.shape).squeeze(axes or None).shape)


@lowers("TRANSPOSE")
def transposed(node: Node) -> Value:
    return transpose(node[0], node.integers(1))


def broadcast(x: Value, shape: Sequence[int]) -> Value:
    return elementwise(lambda it: it, x, shape=tuple(shape))


@lowers("BROADCAST_TO")
def broadcast_to(node: Node) -> Value:
    return broadcast(node[0], node.shape(1))


@lowers("FILL")
def fill(node: Node) -> Value:
    return broadcast(reshape(node[1], []), node.shape(0))


@lowers("ZEROS_LIKE")
def zeros_like(node: Node) -> Value:
    return filled(node[0].shape, 0, node[0].dtype)


@lowers("TILE")
def tile(node: Node) -> Value:
    x = node[0]
    pairs = list(zip(node.integers(1), x.shape, strict=True))
    spaced = reshape(x, [it for size in x.shape for it in (1, size)])
    repeated = broadcast(spaced, [it for pair in pairs for it in pair])
    return reshape(repeated, [count * size for count, size in pairs])


def in_scale(x: Value, y: Value) -> Value:
    """Only the kernels for `uint8` take parts of other scales than the result's."""
    is_unsigned = x.dtype == np.uint8 and x.is_quantised and y.is_quantised
    if not is_unsigned or (x.scale, x.zero_point) == (y.scale, y.zero_point):
        return x
    gain = x.scale * (np.float32(1) / y.scale)

    def formula(it: Scalar) -> Scalar:
        steps = scalars.round_away(it.to(np.float32) * gain + np.float32(-x.zero_point) * gain)
        return saturate(steps.to(np.int32) + y.zero_point, y.dtype).to(y.dtype)

    return elementwise(formula, x)


@lowers("CONCATENATION")
def concatenation(node: Node) -> Value:
    parts = [in_scale(it, node.output) for it in node.inputs]
    if node.options.activation:
        raise ValueError("no kernel takes a fused activation")
    return concatenate(parts, node[0].axis(node.options.axis))


@lowers("PACK")
def pack(node: Node) -> Value:
    parts = [with_axis(it, node.options.axis) for it in node.inputs]
    return concatenate(parts, parts[0].axis(node.options.axis))


def margins_of(node: Node, index: int) -> list[list[int]]:
    margins = np.reshape(node.integers(index), (-1, 2))
    if (margins < 0).any():
        raise ValueError("a margin is negative")
    return [list(map(int, it)) for it in margins]


@lowers("PAD", "PADV2")
def padded(node: Node) -> Value:
    x, margins, padding = node[0], margins_of(node, 1), node.optional(2)
    if padding is None:
        return pad(x, margins, node.output.zero_point)
    if padding.constant is not None:
        return pad(x, margins, padding.constant.flat[0])
    inside = pad(filled(x.shape, True, bool), margins, False)
    return elementwise(select, inside, pad(x, margins, 0), reshape(padding, []))


@lowers("MIRROR_PAD")
def mirror_pad(node: Node) -> Value:
    x, margins, edge = node[0], margins_of(node, 1), node.options.is_symmetric
    axes = list(zip(x.shape, margins, strict=True))
    if any(max(pair) >= size + edge for size, pair in axes):
        raise ValueError("a margin is wider than what it mirrors")

    def source(axis: int, at: Scalar) -> Scalar:
        size, (before, after) = axes[axis]
        at = (at - before).maximum((before - edge) - at) if before else at
        return at.minimum((2 * size - 2 + edge) - at) if after else at

    shape = [size + sum(pair) for size, pair in axes]
    return generate(shape, lambda at: lookup(x, *map(source, range(x.rank), at)), x)


@lowers("SPACE_TO_DEPTH")
def space_to_depth(node: Node) -> Value:
    (batch, height, width, _), block = node[0].shape, node.options.block_size
    blocks = reshape(node[0], [batch, height // block, block, width // block, block, -1])
    return reshape(
        transpose(blocks, [0, 1, 3, 2, 4, 5]), [batch, height // block, width // block, -1]
    )


@lowers("DEPTH_TO_SPACE")
def depth_to_space(node: Node) -> Value:
    (batch, height, width, _), block = node[0].shape, node.options.block_size
    blocks = reshape(node[0], [batch, height, width, block, block, -1])
    return reshape(
        transpose(blocks, [0, 1, 3, 2, 4, 5]), [batch, height * block, width * block, -1]
    )


@lowers("SPACE_TO_BATCH_ND")
def space_to_batch(node: Node) -> Value:
    blocks = node.integers(1)
    x = pad(node[0], [[0, 0], *margins_of(node, 2), [0, 0]], node.output.zero_point)
    batch, *sizes, channels = x.shape
    pairs = [(size // block, block) for size, block in zip(sizes, blocks, strict=True)]
    x = reshape(x, [batch, *(it for pair in pairs for it in pair), channels])
    last = x.rank - 1
    x = transpose(x, [*range(2, last, 2), 0, *range(1, last, 2), last])
    return reshape(x, [-1, *(count for count, _ in pairs), channels])


@lowers("BATCH_TO_SPACE_ND")
def batch_to_space(node: Node) -> Value:
    blocks, (_, *sizes, channels) = node.integers(1), node[0].shape
    x, count = reshape(node[0], [*blocks, -1, *sizes, channels]), len(blocks)
    spatial = [it for axis in range(count) for it in (count + 1 + axis, axis)]
    x = transpose(x, [count, *spatial, x.rank - 1])
    x = reshape(x, [-1, *(a * b for a, b in zip(sizes, blocks, strict=True)), channels])
    return pad(x, [[0, 0], *([-a, -b] for a, b in margins_of(node, 2)), [0, 0]], 0)
