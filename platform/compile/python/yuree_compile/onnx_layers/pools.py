"""Pools of images whose channels are last already."""

import functools

import numpy as np

from ..onnx_inline import Kernel, loops
from ..onnx_nodes import Array, Node
from .integers import BYTES, Quantised, extension
from .layout import become_image, image_of
from .windows import Axis, Window

ADD = "%y = arith.addf %total, %x : f32"
GREATER = """
    %is_greater = arith.cmpf olt, %total, %x : f32
    %y = arith.select %is_greater, %x, %total : f32
"""


def pool(node: Node) -> bool:
    image = image_of(node.operand())
    if image is None or image.dtype != np.float32 or len(node.results) > 1:
        return False
    stated = Window.of(node, node.attribute("kernel_shape"))
    is_mean, pixels = node.operator == "AveragePool", node.shape()[2:]
    if stated is None or ((is_mean or node.attribute("ceil_mode")) and None in pixels):
        return False
    window = (
        Window([*map(with_last_window, stated.axes, pixels)])
        if node.attribute("ceil_mode")
        else stated
    )

    kernel, quantised = Kernel(node), Quantised.of(image)
    if is_mean or not quantised or quantised.steps.dtype not in BYTES:
        quantised, body, least = None, ADD if is_mean else GREATER, 0 if is_mean else -np.inf
    else:
        image, least = quantised.steps, np.iinfo(quantised.steps.dtype).min
        body = f"%wide = arith.{extension(image.dtype)} %x : i8 to i32\n%y = arith.maxsi %total, %wide : i32"
    padded, rank = window.pad(kernel, kernel.take(image), least), len(pixels)
    sizes = [*window.outputs(kernel, padded), padded.sizes[-1]]
    taps = kernel.empty([it.taps for it in window.axes], "f32")
    reads = {
        "x": padded(*window.pixel(rank + 2), f"d{rank + 1}"),
        "tap": taps(*loops(rank, rank + 2)),
    }
    pooled = kernel.fold(
        kernel.full(sizes, least, "i32" if quantised else "f32"), rank, body, **reads
    )
    if quantised:
        steps = kernel.give(
            kernel.each(pooled, "i8", "%y = arith.trunci %x : i32 to i8"), image.dtype
        )
        zero_point = quantised.zero_point.astype(image.dtype)
        return become_image(node, node.add("DequantizeLinear", steps, quantised.scale, zero_point))
    result = kernel.give(pooled, np.float32)
    if is_mean:
        counts = map(
            functools.partial(count, node),
            stated.axes,
            node.fixed_shape(0, slice(2, None)),
            sizes[1:-1],
        )
        table = functools.reduce(np.multiply.outer, counts).astype(np.float32)
        result = node.add("Div", result, table[..., None])
    return become_image(node, result)


def with_last_window(axis: Axis, size: int | None) -> Axis:
    """Pads for a window that hangs over the end, if that starts before the padding does."""
    end = (size or 0) + axis.pads[0]
    overhang = -(end + axis.pads[1] - axis.span) % axis.stride
    if end + axis.pads[1] + overhang - axis.span >= end:
        overhang -= axis.stride
    return Axis(
        axis.taps, axis.stride, axis.dilation, (axis.pads[0], max(axis.pads[1] + overhang, 0))
    )


def count(node: Node, axis: Axis, size: int, outputs: int | str) -> Array:
    """How many taps each mean along an axis has."""
    places = np.add.outer(
        np.arange(int(outputs)) * axis.stride, np.arange(0, axis.span, axis.dilation)
    )
    before, after = axis.pads
    first, end = (
        (0, before + size + after)
        if node.attribute("count_include_pad")
        else (before, before + size)
    )
    return np.asarray(((first <= places) & (places < end)).sum(1))


def pool_globally(node: Node) -> bool:
    image = image_of(node.operand())
    if image is None or image.dtype != np.float32 or None in image.shape[1:]:
        return False
    kernel, pixels = Kernel(node), node.fixed_shape(0, slice(2, None))
    source = kernel.take(image)
    start = kernel.full([source.sizes[0], source.sizes[-1]], 0, "f32")
    sums = kernel.give(
        kernel.fold(start, len(pixels), ADD, x=source("d0", *loops(len(pixels), 2), "d1")),
        np.float32,
    )
    means = node.add("Div", sums, np.float32(np.prod(pixels)))
    return become_image(
        node, node.add("Unsqueeze", means, np.arange(1, 1 + len(pixels), dtype=np.int64))
    )
