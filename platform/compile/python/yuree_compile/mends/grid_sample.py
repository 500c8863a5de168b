"""The lowering of ONNX's GridSample reads outside the image for a point more than a pixel away from
it, and rounds ties its own way. Here each pixel is gathered from a place inside the image."""

import itertools

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph, Node

INT64 = 7


@mend(Phase.GRAPH)
def gather_pixels(graph: Graph, model: Model) -> None:
    for node in graph.find("GridSample"):
        mode, padding = node.attribute("mode", "linear"), node.attribute("padding_mode", "zeros")
        if "cubic" in mode or len(node.shape()) != 4 or node.dtype() != node.dtype(1):
            raise node.refusal("that is cubic, not in two dimensions or of mixed types")
        expand(node, mode == "nearest", padding)


def expand(node: Node, is_nearest: bool, padding: str) -> None:
    (batch, channels, height, width), points = node.fixed_shape(), node.fixed_shape(1)[1:3]
    constants: dict[str, object] = {"zero": 0, "one": 1}
    constants |= {
        "flat": [batch, channels, height * width],
        "line": [batch, 1, int(np.prod(points))],
    }
    constants |= {"lines": [batch, channels, int(np.prod(points))]}
    constants |= {"shape": [batch, channels, *points], "stride": np.int64(width)}
    text = "image = Reshape(x0, flat)\n"
    for index, (axis, size) in enumerate([("x", width), ("y", height)]):
        inset = node.attribute("align_corners", 0)
        edge = 0 if inset else -0.5
        constants |= {f"{axis}_index": np.int64(index), f"{axis}_last": size - 1}
        constants |= {f"{axis}_scale": (size - inset) / 2, f"{axis}_edge": edge}
        constants |= {f"{axis}_period": max(2 * (size - inset), 1)}
        text += (PLACE + PADDINGS[padding] + (NEAREST if is_nearest else LINEAR)).format(a=axis)
        text += "".join(TAP.format(a=axis, t=f"{axis}_{it}") for it in "a" + "b" * (not is_nearest))
    taps = [("y_a", "x_a")] if is_nearest else itertools.product(["y_a", "y_b"], ["x_a", "x_b"])
    total = "zero"
    for y, x in taps:
        text += TERM.format(y=y, x=x, t=y + x, total=total)
        total = f"{y}{x}_sum"
    node.replace(f"{text} y0 = Reshape({total}, shape)", **constants)


PLACE = """
    {a}_grid = Gather<axis = 3>(x1, {a}_index)
    {a}_line = Reshape({a}_grid, line)
    {a}_raised = Add({a}_line, one)
    {a}_scaled = Mul({a}_raised, {a}_scale)
    {a}_free = Add({a}_scaled, {a}_edge)
"""
PADDINGS = {
    "zeros": "{a} = Identity({a}_free)",
    "border": "{a}_low = Max({a}_free, zero) {a} = Min({a}_low, {a}_last)",
    "reflection": """
        {a}_periods = Div({a}_scaled, {a}_period)
        {a}_whole = Round({a}_periods)
        {a}_start = Mul({a}_whole, {a}_period)
        {a}_rest = Sub({a}_scaled, {a}_start)
        {a}_folded = Abs({a}_rest)
        {a}_inside = Add({a}_folded, {a}_edge)
        {a}_low = Max({a}_inside, zero)
        {a} = Min({a}_low, {a}_last)
    """,
}
NEAREST = """
    {a}_a = Round({a})
    {a}_a_weight = Identity(one)
"""
LINEAR = """
    {a}_a = Floor({a})
    {a}_b = Add({a}_a, one)
    {a}_b_weight = Sub({a}, {a}_a)
    {a}_a_weight = Sub({a}_b, {a})
"""
# A place that is outside the image, or NaN, reads the first pixel.
TAP = f"""
    {{t}}_after_start = LessOrEqual(zero, {{t}})
    {{t}}_before_end = LessOrEqual({{t}}, {{a}}_last)
    {{t}}_is_inside = And({{t}}_after_start, {{t}}_before_end)
    {{t}}_safe = Where({{t}}_is_inside, {{t}}, zero)
    {{t}}_at = Cast<to = {INT64}>({{t}}_safe)
"""
TERM = """
    {t}_row = Mul({y}_at, stride)
    {t}_at = Add({t}_row, {x}_at)
    {t}_indices = Expand({t}_at, lines)
    {t}_read = GatherElements<axis = 2>(image, {t}_indices)
    {t}_is_inside = And({y}_is_inside, {x}_is_inside)
    {t}_pixel = Where({t}_is_inside, {t}_read, zero)
    {t}_weight = Mul({y}_weight, {x}_weight)
    {t}_term = Mul({t}_pixel, {t}_weight)
    {t}_sum = Add({total}, {t}_term)
"""
