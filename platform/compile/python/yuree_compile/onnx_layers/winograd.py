"""Winograd's F(4x4, 3x3), which takes a quarter of a convolution's multiplications.

Each tile of 6x6 pixels is transformed, multiplied by the transformed filters at each of its 36
places, and transformed back. Every step is a contraction.
"""

import numpy as np

from ..onnx_inline import Kernel, Read, Size, Tensor, loops
from ..onnx_nodes import Array, Node, Value
from .products import MULTIPLY_ADD
from .windows import Window

TILE, TAPS = 4, 3
# Where the polynomials are evaluated, besides infinity. These round less than 0, ±1 and ±2 do.
POINTS = [0, 1, -1, 0.5, -2]
PLACES = len(POINTS) + 1
# With less, the transforms cost more than they save.
LEAST_CHANNELS, LEAST_TILES = 48, 36
# The filters grow fourfold, so large ones are left as they are.
MOST_FILTERS = 1 << 15


def powers(count: int) -> Array:
    """Evaluates a polynomial with so many coefficients at each point."""
    return np.vstack([np.vander(POINTS, count, increasing=True), np.eye(count)[-1]])


def suits(node: Node, window: Window) -> bool:
    is_plain = all((it.taps, it.stride, it.dilation) == (TAPS, 1, 1) for it in window.axes)
    if len(window.axes) != 2 or not is_plain or node.attribute("group", 1) != 1:
        return False
    if node.constant(1) is None or None in node.result.shape[2:] or not node.result.has_rank:
        return False
    channels, depth = node.constant(1).shape[:2]
    tiles = np.prod([size // TILE for size in node.result.sizes[2:]])
    has_room = min(channels, depth) >= LEAST_CHANNELS and channels * depth <= MOST_FILTERS
    return bool(has_room and tiles >= LEAST_TILES)


def convolve(node: Node, window: Window, image: Value) -> Value:
    pixels = node.result.sizes[2:]
    down, across = (-(-size // TILE) for size in pixels)
    filters = np.einsum(
        "ai,bj,kcij->abck", powers(TAPS), powers(TAPS), node.constant(1), optimize=True
    )
    kernel = Kernel(node)
    weights, into, back = (
        kernel.take(it.astype(np.float32))
        for it in (filters, np.linalg.inv(powers(PLACES)).T, powers(TILE).T)
    )
    pads = [
        (it.pads[0], it.pads[1] + -size % TILE)
        for it, size in zip(window.axes, pixels, strict=True)
    ]
    padded = kernel.pad(kernel.take(image), [(0, 0), *pads, (0, 0)], 0)
    (batch, _, width, depth), channels = padded.sizes, weights.sizes[-1]

    def contract(sizes: list[Size], x: Read, w: Read) -> Tensor:
        return kernel.fold(kernel.full(sizes, 0, "f32"), 1, MULTIPLY_ADD, x=x, w=w)

    rows = contract(
        [batch, down, PLACES, width, depth],
        into("d2", "d5"),
        padded("d0", f"d1 * {TILE} + d5", "d3", "d4"),
    )
    places = [PLACES, PLACES, batch, down, across]
    tiles = contract(
        [*places, depth], into("d1", "d6"), rows("d2", "d3", "d0", f"d4 * {TILE} + d6", "d5")
    )
    products = contract(
        [*places, channels], tiles(*loops(5), "d6"), weights("d0", "d1", "d6", "d5")
    )
    columns = contract(
        [TILE, *places[1:], channels], back("d0", "d6"), products("d6", *loops(5, 1))
    )
    sums = contract(
        [batch, down, TILE, across, TILE, channels],
        back("d4", "d6"),
        columns("d2", "d6", "d0", "d1", "d3", "d5"),
    )
    result = kernel.give(kernel.join(kernel.join(sums, 3), 1), np.float32)
    if result.shape[1:3] == pixels:
        return result
    return node.add("Slice", result, *(np.array(it, np.int64) for it in ([0, 0], pixels, [1, 2])))
