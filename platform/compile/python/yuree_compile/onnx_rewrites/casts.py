"""The casts that IREE's lowering or vmvx lacks."""

import numpy as np
from onnx import TensorProto

from ..onnx_editing import Graph
from ..onnx_inline import Kernel, element_of
from ..onnx_nodes import Node, Value
from .float_formats import FORMATS, narrow


def respell_float8_casts(graph: Graph) -> None:
    """The lowering has 8-bit floats only for CastLike."""
    for node in graph.find("Cast"):
        target = node.result.dtype
        if target.name.startswith(("float8_e4", "float8_e5")):
            options = {"saturate": node.attribute("saturate")}
            node.become(node.add("CastLike", node.operand(), np.zeros(1, target), **options))


def supply_casts(graph: Graph, has_vmla: bool) -> None:
    for node in graph.find("Cast"):
        source, target = node.dtype(), node.result.dtype
        if has_vmla and source == np.float64 and target == np.float32:
            kernel = Kernel(node)
            bits = narrow(kernel, kernel.take(node.operand()), FORMATS["f32"])
            single = kernel.each(bits, "f32", "%y = arith.bitcast %x : i32 to f32")
            node.become(kernel.give(single, target))
        elif target.kind in "iu" and source in (np.float32, np.float64) and target.itemsize < 4:
            cast_to_integers(node, node.add("Cast", node.operand(), to=TensorProto.INT32))
        elif target.kind == "u" and target.itemsize > 1 and source.kind in "biuf":
            cast_to_integers(node, node.operand())


def cast_to_integers(node: Node, value: Value) -> None:
    source, target, kernel = value.dtype, node.result.dtype, Kernel(node)
    if source.kind == "f":
        operation = "fptoui"
    elif source.kind == "b" or source.itemsize < target.itemsize:
        operation = "extsi" if source.kind == "i" else "extui"
    else:
        operation = "bitcast" if source.itemsize == target.itemsize else "trunci"
    body = f"%y = arith.{operation} %x : {element_of(source)} to {element_of(target)}"
    node.become(kernel.give(kernel.each(kernel.take(value), element_of(target), body), target))
