"""The compiler fails, or never ends, on an ONNX Pad that wraps around."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph


@mend(Phase.GRAPH)
def gather_by_table(graph: Graph, model: Model) -> None:
    for node in graph.find("Pad"):
        if node.attribute("mode") != "wrap":
            continue
        pads, sizes = node.constant(1), node.fixed_shape()
        axes = node.constant(3) if node.has(3) else range(len(sizes))
        if pads is None or axes is None or np.any(pads < 0):
            raise node.refusal("that wraps by negative or variable amounts")
        text, value, tables = "", "x0", dict[str, object]()
        for axis, before, after in zip(axes, *pads.reshape(2, -1), strict=True):
            if before or after:
                step = f"padded{len(tables)}"
                tables[f"{step}_from"] = np.arange(-before, sizes[axis] + after) % sizes[axis]
                text += f"{step} = Gather<axis = {axis}>({value}, {step}_from)\n"
                value = step
        node.replace(f"{text} y0 = Identity({value})", **tables)
