"""ONNX files, and the runtimes that say what they mean."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from onnx import NodeProto, ValueInfoProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from .graph import Graph, Node, Oracle
from .tensors import Array, Tensor

OPSET, IR_VERSION = 21, 10


class OnnxGraph(Graph):
    FORMAT = "onnx"

    def serialise(
        self, nodes: Sequence[Node], inputs: Sequence[Tensor], results: Sequence[Tensor]
    ) -> bytes:
        used = [it for node in nodes for it in (*node.operands, *node.results) if it]
        names = {
            tensor: f"t{index}" for index, tensor in enumerate(dict.fromkeys([*inputs, *used]))
        }

        def declare(tensor: Tensor) -> ValueInfoProto:
            shape = tensor.shape if tensor.values else None
            return helper.make_tensor_value_info(names[tensor], type_code(tensor), shape)

        def define(node: Node) -> NodeProto:
            operands = [names[it] if it else "" for it in node.operands]
            results = [names[it] for it in node.results]
            return helper.make_node(node.name, operands, results, **node.options)

        graph = helper.make_graph(
            [define(it) for it in nodes],
            "main",
            [declare(it) for it in inputs],
            [declare(it) for it in results],
            [
                numpy_helper.from_array(it.constant, names[it])
                for it in names
                if it.constant is not None
            ],
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def oracles(self, node: Node) -> list[Oracle]:
        """onnxruntime, and then ONNX's reference implementation if it has the operator."""
        file = self.serialise([node], node.variables, node.results)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1

        def oracle(runtime: ReferenceEvaluator) -> Oracle:
            def run(operands: list[Array]) -> list[Array]:
                feeds = {f"t{index}": operand.copy() for index, operand in enumerate(operands)}
                return [np.asarray(it) for it in runtime.run(None, feeds)]

            return run

        first = oracle(onnxruntime.InferenceSession(file, options))
        try:
            second = oracle(ReferenceEvaluator(file))
            second([it.value("typical") for it in node.variables])
        except Exception:  # noqa: BLE001 (it raises all kinds)
            return [first]
        return [first, second]


def type_code(tensor: Tensor) -> int:
    return int(helper.np_dtype_to_tensor_dtype(tensor.dtype))
