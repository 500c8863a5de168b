"""Writes small ONNX models, with inputs and NumPy's answers, into the current folder."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Dims = list[int | str]


def value(name: str, dims: Dims, kind: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, dims)


def model(
    nodes: list[onnx.NodeProto],
    inputs: list[onnx.ValueInfoProto],
    outputs: list[onnx.ValueInfoProto],
    weights: dict[str, NDArray[Any]] | None = None,
) -> onnx.ModelProto:
    constants = [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()]
    graph = helper.make_graph(nodes, "graph", inputs, outputs, constants)
    # Old, and with the standard operator set not first.
    opsets = [helper.make_opsetid("example.org", 99), helper.make_opsetid("", 11)]
    return helper.make_model(graph, opset_imports=opsets)


def tokens() -> None:
    """(a - b) @ w with a row for each token, so that a leading size is no batch; then softmax."""
    random = np.random.default_rng(0)
    w = random.normal(size=(4, 80)).astype(np.float32)
    nodes = [
        helper.make_node("Sub", ["a", "b"], ["difference"]),
        helper.make_node("Flatten", ["difference"], ["rows"], axis=2),
        helper.make_node("MatMul", ["rows", "w"], ["scores"]),
        helper.make_node("Softmax", ["scores"], ["y"]),
    ]
    # Older exporters list the weights among the inputs.
    inputs = [value("w", [4, 80])] + [value(name, ["batch", "length", 4]) for name in "ab"]
    built = model(nodes, inputs, [value("y", [-1, 80])], {"w": w})
    onnx.save(built, "tokens.onnx")
    onnx.save(built, "split.onnx", save_as_external_data=True, location="split.data")

    for batch, length in [(1, 3), (2, 5)]:
        a, b = random.normal(size=(2, batch, length, 4)).astype(np.float32)
        powers = np.exp((a - b).reshape(-1, 4) @ w)
        np.savez(f"tokens{batch}x{length}.npz", a=a, b=b)
        np.savez(f"swapped{batch}x{length}.npz", b=b, a=a)
        np.save(f"y{batch}x{length}.npy", powers / powers.sum(axis=1, keepdims=True))


def casts() -> None:
    kinds = [TensorProto.INT32, TensorProto.UINT8]
    nodes = [helper.make_node("Cast", ["x"], [f"y{kind}"], to=kind) for kind in kinds]
    outputs = [value(f"y{kind}", [2], kind) for kind in kinds]
    onnx.save(model(nodes, [value("x", [2], TensorProto.INT64)], outputs), "casts.onnx")


def clip() -> None:
    """IREE takes the bytes from 128 up for negative ones."""
    bounds = {"low": np.array(10, np.uint8), "high": np.array(100, np.uint8)}
    x, y = (value(name, [32], TensorProto.UINT8) for name in "xy")
    clipped = model([helper.make_node("Clip", ["x", *bounds], ["y"])], [x], [y], bounds)
    # Clip takes integers from opset 12.
    clipped.opset_import[1].version, clipped.ir_version = 17, 10
    onnx.save(clipped, "clip.onnx")


def custom() -> None:
    node = helper.make_node("Juggle", ["x"], ["y"], domain="example.org")
    onnx.save(model([node], [value("x", [2])], [value("y", [2])]), "custom.onnx")


if __name__ == "__main__":
    tokens()
    casts()
    clip()
    custom()
