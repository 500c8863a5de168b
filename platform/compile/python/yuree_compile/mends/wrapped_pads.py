"""The compiler fails, or never ends, on an ONNX Pad that wraps around, or that mirrors a sequence."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph, Node


@mend(Phase.GRAPH)
def gather_by_table(graph: Graph, model: Model) -> None:
    for node in graph.find("Pad"):
        mode = node.attribute("mode")
        if mode != "wrap" and not mirrors_a_sequence(node):
            continue
        pads, sizes = node.constant(1), node.fixed_shape()
        axes = node.constant(3) if node.has(3) else range(len(sizes))
        if pads is None or axes is None or np.any(pads < 0):
            raise node.refusal("that wraps by negative or variable amounts")
        text, value, tables = "", "x0", dict[str, object]()
        for axis, before, after in zip(axes, *pads.reshape(2, -1), strict=True):
            if before or after:
                step = f"padded{len(tables)}"
                tables[f"{step}_from"] = np.pad(np.arange(sizes[axis]), (before, after), mode)
                text += f"{step} = Gather<axis = {axis}>({value}, {step}_from)\n"
                value = step
        node.replace(f"{text} y0 = Identity({value})", **tables)


def mirrors_a_sequence(node: Node) -> bool:
    pads, source = node.constant(1), node.operand()
    is_plain = pads is not None and np.all(pads >= 0) and not node.has(3) and source.is_fixed
    return bool(node.attribute("mode") == "reflect" and source.rank == 3 and is_plain)
