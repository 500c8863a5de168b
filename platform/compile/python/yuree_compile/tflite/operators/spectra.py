"""Fourier transforms of real images, as sums over tables of cosines and sines."""

import numpy as np

from .. import scalars
from ..kernels import elementwise
from ..lowering import Node, lowers
from ..products import contract
from ..tensors import Value, along, constant, pad, reshape

COMPLEX = np.dtype(np.complex64)


@lowers("RFFT2D")
def real_transform(node: Node) -> Value:
    (*batch, _, _), (height, width) = node[0].shape, node.integers(1)
    x = reshape(node[0], [-1, *node[0].shape[-2:]])
    x = pad(x, [(0, 0), (0, height - x.shape[1]), (0, width - x.shape[2])], 0)
    bins = width // 2 + 1
    across, down = waves(width, bins), waves(height, height)
    # Each wave as the matrix that multiplies a real and an imaginary part.
    turns = np.stack([down, np.stack([-down[..., 1], down[..., 0]], -1)], 1)
    outer = {"n": x.shape[0], "y": height, "x": bins, "part": 2}
    reads = [(x, ["n", "y", "i"]), (constant(across), ["i", "x", "part"])]
    rows = contract(outer, {"i": width}, reads, x.dtype)
    reads = [(rows, ["n", "i", "x", "j"]), (constant(turns), ["i", "j", "y", "part"])]
    parts = reshape(
        contract(outer, {"i": height, "j": 2}, reads, x.dtype), [*batch, height, bins, 2]
    )
    return bitcast(parts, Value(parts.shape[:-1], COMPLEX))


def waves(length: int, count: int) -> scalars.Array:
    """`[sample, frequency, part]`"""
    angles = np.outer(np.arange(length), np.arange(count)) * (-2 * np.pi / length)
    return np.stack([np.cos(angles), np.sin(angles)], -1).astype(np.float32)


def bitcast(x: Value, like: Value) -> Value:
    return like.made_by(f"iree_tensor_ext.bitcast {x.typed()} ->", like.shape)


@lowers("REAL", "IMAG", "COMPLEX_ABS")
def complex_part(node: Node) -> Value:
    x = node[0]
    if x.dtype != COMPLEX:
        raise TypeError(f"it takes complex64, not {x.dtype}")
    parts = bitcast(x, Value((*x.shape, 2), np.dtype(np.float32)))
    real, imaginary = (reshape(along(parts, x.rank, it, 1), x.shape) for it in (0, 1))
    if node.name == "COMPLEX_ABS":
        return elementwise(lambda a, b: scalars.sqrt(a * a + b * b), real, imaginary)
    return real if node.name == "REAL" else imaginary
