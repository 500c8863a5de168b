"""Opset 29 gave ONNX's HammingWindow other coefficients, and attributes to set them. The lowering
keeps the old ones."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

FIRST_OPSET = 29
FLOAT = 1
FORMULA = """
    size = Cast<to = {float}>(x0)
    period = Sub(size, shortfall)
    step = Div(turn, period)
    places = Range(zero, size, one)
    angles = Mul(places, step)
    cosines = Cos(angles)
    wave = Mul(cosines, beta)
    window = Sub(alpha, wave)
    y0 = Cast<to = {result}>(window)
"""


@mend(Phase.GRAPH)
def spell_out_the_formula(graph: Graph, model: Model) -> None:
    for node in graph.find("HammingWindow") if graph.opset >= FIRST_OPSET else []:
        numbers = {
            "alpha": node.attribute("alpha", 0.54),
            "beta": node.attribute("beta", 0.46),
            "shortfall": not node.attribute("periodic", 1),
            "turn": 2 * np.pi,
            "zero": 0,
            "one": 1,
        }
        text = FORMULA.format(float=FLOAT, result=node.attribute("output_datatype", FLOAT))
        node.replace(text, **{name: np.float32(it) for name, it in numbers.items()})
