"""Rewrites an ONNX graph into one that IREE compiles, and compiles well."""

from .. import mending, onnx_layers
from ..model import Model
from ..onnx_editing import Graph
from .casts import respell_float8_casts, supply_casts
from .half_floats import compute_in_float32
from .missing_operators import supply_operators
from .quantisation import write_out_quantisation
from .quantised_operators import respell_quantised_operators
from .simplify import share_constants, simplify


def rewrite(graph: Graph, model: Model) -> None:
    simplify(graph)
    respell_quantised_operators(graph)
    simplify(graph)
    if {"vmla", "cpu"}.intersection(model.drivers):
        compute_in_float32(graph)
        simplify(graph)
    if model.drivers == ["vmla"]:
        simplify(graph, onnx_layers.lower)
    supply_operators(graph)
    write_out_quantisation(graph)
    simplify(graph)
    respell_float8_casts(graph)
    mending.apply(model, mending.Phase.GRAPH, graph)
    simplify(graph)
    supply_casts(graph, "vmla" in model.drivers)
    simplify(graph)
    share_constants(graph)
