"""Computes a model of 16-bit floats in `float32`, as onnxruntime does on a processor.

Its inputs and results keep their types. Values are rounded there, and at each Cast to 16 bits.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ..onnx_editing import Graph
from ..onnx_inline import Kernel, element_of
from ..onnx_nodes import Node, Value
from .float_formats import FORMATS, narrow, widen

HALVES = (TensorProto.FLOAT16, TensorProto.BFLOAT16)
TYPE_ATTRIBUTES = ("dtype", "output_datatype", "output_dtype", "precision", "stash_type")


def compute_in_float32(graph: Graph) -> None:
    halves = {
        name: Value(graph, name).dtype
        for name, kind in graph.types.items()
        if kind.tensor_type.elem_type in HALVES
    }
    if not halves:
        return
    main, ports = graph.main, {}
    for name in {*main.inputs, *main.outputs} & halves.keys():
        ports[name] = Value(graph, name).shape
    for name in halves:
        graph.types[name].tensor_type.elem_type = TensorProto.FLOAT
        if name in graph.arrays:
            graph.arrays[name] = graph.arrays[name].astype(np.float32)
    for node in list(graph.walk()):
        widen_node(node)

    for at, name in enumerate(main.inputs):
        if name in halves:
            main.inputs[at] = graph.declare(graph.fresh(), halves[name], ports[name]).name
            node = Node(graph, main, helper.make_node("Cast", [], [name]))
            main.nodes.insert(0, node)
            kernel = Kernel(node)
            bits = kernel.bitcast(kernel.take(Value(graph, main.inputs[at])), "i16")
            wide = widen(kernel, bits, FORMATS[element_of(halves[name])])
            node.become(kernel.give(wide, np.float32))
    for at, name in enumerate(main.outputs):
        if name in halves:
            main.outputs[at], element = graph.fresh(), element_of(halves[name])
            node = Node(graph, main, helper.make_node("Cast", [name], [main.outputs[at]]))
            main.nodes.append(node)
            kernel = Kernel(node)
            bits = narrow(kernel, kernel.take(node.operand()), FORMATS[element])
            node.become(kernel.give(kernel.bitcast(bits, element), halves[name]))


def widen_node(node: Node) -> None:
    for attribute in node.proto.attribute:
        if attribute.name in TYPE_ATTRIBUTES and attribute.i in HALVES:
            attribute.i = TensorProto.FLOAT
        elif attribute.t.data_type in HALVES:
            wide = numpy_helper.to_array(attribute.t).astype(np.float32)
            attribute.t.CopyFrom(numpy_helper.from_array(wide))
    if node.operator == "Cast" and node.attribute("to") in HALVES:
        half = FORMATS[element_of(helper.tensor_dtype_to_np_dtype(node.attribute("to")))]
        source, kernel = node.operand(), Kernel(node)
        if source.dtype not in (np.float32, np.float64):
            source = node.add("Cast", source, to=TensorProto.FLOAT)
        rounded = widen(kernel, narrow(kernel, kernel.take(source), half), half)
        node.become(kernel.give(rounded, np.float32))
