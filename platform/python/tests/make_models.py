"""Writes the small models that the packages are tested with, and their own runtimes' answers.

Each takes 16 real numbers, which the examples make as `index / 16`, and gives 4 scores.
"""

import os
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx import TensorProto, helper, numpy_helper

sys.path.append(str(Path(__file__).resolve().parents[2] / "compile/tests"))
from tflite_writer import Model, i32

FULLY_CONNECTED = 9
FEATURES = np.arange(16, dtype=np.float32).reshape(1, 16) / 16
WEIGHTS = np.random.default_rng(0).integers(-127, 128, (4, 16), np.int8)


def write_tflite() -> None:
    model = Model()
    features = model.tensor("features", 1, 16, kind="int8", steps=(0.007, -20))
    scores = model.tensor("scores", 1, 4, kind="int8", steps=(0.05, 5))
    operands = [features, model.constant(WEIGHTS, (0.01, 0)), -1]
    model.apply(FULLY_CONNECTED, operands, scores, {3: i32(8), 4: {}})
    model.save("model.tflite", [features], scores)

    litert = Interpreter("model.tflite", experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    litert.allocate_tensors()
    litert.set_tensor(features, (np.round(FEATURES / 0.007) - 20).astype(np.int8))
    litert.invoke()
    np.savetxt("tflite.txt", 0.05 * (litert.get_tensor(scores).astype(int) - 5), "%.2f")


def write_onnx() -> None:
    def value(name: str, size: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size])

    nodes = [
        helper.make_node("MatMul", ["features", "weights"], ["sums"]),
        helper.make_node("Softmax", ["sums"], ["scores"]),
    ]
    weights = numpy_helper.from_array(WEIGHTS.T / np.float32(100), "weights")
    graph = helper.make_graph(
        nodes, "main", [value("features", 16)], [value("scores", 4)], [weights]
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), "model.onnx")
    (scores,) = onnxruntime.InferenceSession("model.onnx").run(None, {"features": FEATURES})
    np.savetxt("onnx.txt", scores)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    write_tflite()
    write_onnx()
