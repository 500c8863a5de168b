"""A negative pad in ONNX crops. The lowering goes out of bounds if it learns of one only in the
call, or if one crops all of an axis and some of the padding on its other side."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph, Node

# The lowering of Slice needs constant axes, so each pad goes to its place among all of them.
PLACES = """
    named = Mod({axes}, rank)
    is_named = Equal(column, named)
    befores = Gather(x1, first_half)
    placed_befores = Where(is_named, befores, zero)
    before = ReduceSum<keepdims = 0>(placed_befores, across)
    afters = Gather(x1, second_half)
    placed_afters = Where(is_named, afters, zero)
    after = ReduceSum<keepdims = 0>(placed_afters, across)
"""
CROP = """
    both = Concat<axis = 0>(before, after)
    pads = Max(both, zero)
    padded = Pad(x0, pads{value})
    cropped = Sub(zero, before)
    starts = Max(cropped, zero)
    is_cropped = Less(after, zero)
    ends = Where(is_cropped, after, beyond)
    y0 = Slice(padded, starts, ends, all)
"""


@mend(Phase.GRAPH)
def pad_and_then_crop(graph: Graph, model: Model) -> None:
    for node in graph.find("Pad"):
        is_constant = node.attribute("mode", "constant") == "constant"
        if not (is_constant and node.shape() and (node.is_data(1) or is_deep(node))):
            continue
        half, axes = np.arange(node.fixed_shape(1)[0] // 2), np.arange(len(node.shape()))
        text = PLACES.format(axes="x3" if node.has(3) else "all")
        node.replace(
            text + CROP.format(value=", x2" if node.has(2) else ""),
            first_half=half,
            second_half=half + len(half),
            all=axes,
            column=axes[:, None],
            across=[1],
            rank=np.int64(len(axes)),
            zero=np.int64(0),
            beyond=np.int64(2**31 - 1),
        )


def is_deep(node: Node) -> bool:
    pads, axes = node.constant(1), node.constant(3)
    if pads is None:
        return False
    sizes = np.array([size or np.inf for size in node.shape()])
    if node.has(3):
        sizes = sizes.min() if axes is None else sizes[axes]
    return bool(np.any(pads.reshape(2, -1) < -sizes))
