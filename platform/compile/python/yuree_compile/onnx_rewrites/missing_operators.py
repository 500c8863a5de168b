"""Operators and options that IREE lacks, and that ONNX gives no function for."""

import numpy as np

from ..onnx_editing import Graph
from ..onnx_inline import Kernel, element_of
from ..onnx_nodes import Node

MATH = {"Expm1": "math.expm1", "Log1p": "math.log1p"}


def supply_operators(graph: Graph) -> None:
    for node in graph.find(*MATH):
        kernel, element = Kernel(node), element_of(node.dtype())
        body = f"%y = {MATH[node.operator]} %x : {element}"
        node.become(
            kernel.give(kernel.each(kernel.take(node.operand()), element, body), node.dtype())
        )
    for node in graph.find("ConvTranspose"):
        crop_afterwards(node)


def crop_afterwards(node: Node) -> None:
    """The lowering takes only the same padding at both ends of an axis."""
    sizes, taps = node.shape()[2:], node.shape(1)[2:]
    rank, mode, wanted = (
        len(taps),
        node.attribute("auto_pad", "NOTSET"),
        node.attribute("output_shape"),
    )
    pads = np.reshape(node.attribute("pads", [0] * 2 * rank), (2, rank))
    if wanted or mode.startswith("SAME"):
        if None in (*sizes, *taps):
            return
        strides, dilations = (
            np.array(node.attribute(it, [1] * rank)) for it in ("strides", "dilations")
        )
        whole = strides * (np.array(sizes) - 1) + dilations * (np.array(taps) - 1) + 1
        whole += node.attribute("output_padding", 0)
        total = whole - (wanted[-rank:] if wanted else strides * np.array(sizes))
        before = total // 2 if mode == "SAME_UPPER" else total - total // 2
        pads = np.stack([before, total - before])
    if np.any(pads < 0) or np.array_equal(*pads):
        return
    options = node.attributes() | dict.fromkeys(["auto_pad", "output_shape", "pads"])
    uncropped = node.add("ConvTranspose", *node.operands, **options)
    ends = np.where(pads[1], -pads[1], np.iinfo(np.int32).max)
    bounds = (np.array(it, np.int64) for it in (pads[0], ends, range(2, 2 + rank)))
    node.become(node.add("Slice", uncropped, *bounds))
