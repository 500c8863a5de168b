"""Conv of floats or of quantised bytes, with the channels last."""

import numpy as np

from ..onnx_inline import Kernel, loops
from ..onnx_nodes import Node, Value
from . import winograd
from .integers import BYTES, Quantised, Weights, dequantise_sums
from .layout import become_image, channels_last, image_of
from .products import MULTIPLY_ADD
from .windows import Window


def convolve(node: Node) -> bool:
    source, filters = node.operand(0), node.operand(1)
    if (
        source.dtype != np.float32
        or not filters.is_fixed
        or source.rank != filters.rank
        or 0 in source.shape
    ):
        return False
    window = Window.of(node, node.fixed_shape(1)[2:])
    if window is None or source.shape[1] is None:
        return False
    bias = node.operand(2) if node.has(2) else None
    left, right = Quantised.of(image_of(source) or source), Quantised.of(filters, 0)
    weights = right and Weights.of(right.steps.array, right.zero_point)
    if left and right and weights and left.steps.dtype in BYTES:
        image = left.steps if image_of(source) else channels_last(node, left.steps)
        body, padding = weights.multiply_add(image), int(left.zero_point)
        sums = slide(node, window, image, node.graph.value(weights.array), body, padding)
        return become_image(node, dequantise_sums(node, sums, left, weights, right.scale, bias))
    if winograd.suits(node, window):
        sums = winograd.convolve(node, window, channels_last(node, source))
    else:
        sums = slide(node, window, channels_last(node, source), filters, MULTIPLY_ADD, 0)
    return become_image(node, node.add("Add", sums, bias) if bias else sums)


def slide(
    node: Node, window: Window, image: Value, filters: Value, body: str, padding: int
) -> Value:
    """The loops are the batch, the pixels, the channels, the taps and the depth."""
    (channels, depth, *taps), groups = node.fixed_shape(1), node.attribute("group", 1)
    rank, kernel = len(taps), Kernel(node)
    # A dimension that has one position gets no loop.
    is_depthwise = groups == channels and depth == 1
    outputs = [channels] if groups == 1 or is_depthwise else [groups, channels // groups]
    terms = taps if is_depthwise else [*taps, depth]
    own, inner = loops(len(outputs), 1 + rank), loops(len(terms), 1 + rank + len(outputs))
    channel = (
        own[0]
        if is_depthwise
        else inner[-1]
        if groups == 1
        else f"{own[0]} * {depth} + {inner[-1]}"
    )

    filters = node.add("Transpose", filters, perm=[*range(2, 2 + rank), 1, 0])
    weights = kernel.take(node.add("Reshape", filters, np.array([*terms, *outputs], np.int64)))
    padded = window.pad(kernel, kernel.take(image), padding)
    element, dtype = ("f32", np.float32) if padded.element == "f32" else ("i32", np.int32)
    start = kernel.full([*window.outputs(kernel, padded), *outputs], 0, element)
    pixel = window.pixel(1 + rank + len(outputs))
    sums = kernel.fold(start, len(terms), body, x=padded(*pixel, channel), w=weights(*inner, *own))
    return kernel.give(kernel.join(sums, 1 + rank) if len(outputs) > 1 else sums, dtype)
