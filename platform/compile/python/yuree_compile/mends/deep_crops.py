"""A negative pad in ONNX may crop all of an axis and some of the padding on its other side. The
lowering crops first, and reads out of bounds."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

# What one side cannot crop comes off the other's padding.
LIMITED = """
    limited = Max(x1, least)
    excess = Sub(x1, limited)
    opposite = Gather(excess, other_sides)
    pads = Add(limited, opposite)
"""


@mend(Phase.GRAPH)
def crop_no_more_than_there_is(graph: Graph, model: Model) -> None:
    for node in graph.find("Pad"):
        pads, sizes = node.constant(1), node.shape()
        axes = node.constant(3) if node.has(3) else np.arange(len(sizes))
        if axes is None or node.attribute("mode", "constant") != "constant":
            continue
        # A dynamic size sets no limit here.
        least = np.tile([-(sizes[axis] or 2**62) for axis in axes], 2)
        if len(axes) and (node.is_data(1) if pads is None else np.any(pads < least)):
            other_sides = np.roll(np.arange(len(least)), len(axes))
            node.replace(LIMITED + node.same(x1="pads"), least=least, other_sides=other_sides)
