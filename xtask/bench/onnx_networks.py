"""Well-known architectures in the operators that exporters write. All but the ResNets have
seeded random weights."""

import itertools
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]


class Network:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.graph = helper.make_graph([], "main", [], [])
        self.names = (f"v{it}" for it in itertools.count())

    def input(self, name: str, *shape: int | str, kind: int = onnx.TensorProto.FLOAT) -> str:
        self.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, array: Array | np.generic) -> str:
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(array), next(self.names)))
        return str(self.graph.initializer[-1].name)

    def weights(self, *shape: int, deviation: float = 0.05) -> str:
        return self.constant(self.random.standard_normal(shape, np.float32) * np.float32(deviation))

    def ints(self, *numbers: int) -> str:
        return self.constant(np.array(numbers, np.int64))

    def __call__(self, operator: str, *operands: str | float, **options: Any) -> str:  # noqa: ANN401
        names = [it if isinstance(it, str) else self.constant(np.float32(it)) for it in operands]
        self.graph.node.append(helper.make_node(operator, names, [next(self.names)], **options))
        return str(self.graph.node[-1].output[0])

    def finish(self, *results: str) -> onnx.ModelProto:
        self.graph.output.extend(helper.make_empty_tensor_value_info(it) for it in results)
        opsets = [helper.make_opsetid("", 17)]
        model = helper.make_model(self.graph, opset_imports=opsets, ir_version=8)
        return onnx.shape_inference.infer_shapes(model)

    def convolution(
        self, x: str, depth: int, channels: int, taps: int, stride: int = 1, groups: int = 1
    ) -> str:
        deviation = (1.5 * groups / (depth * taps * taps)) ** 0.5
        weights = self.weights(channels, depth // groups, taps, taps, deviation=deviation)
        options = {"strides": [stride] * 2, "pads": [taps // 2] * 4, "group": groups}
        return self("Conv", x, weights, self.weights(channels), kernel_shape=[taps] * 2, **options)

    def dense(self, x: str, depth: int, channels: int) -> str:
        product = self("MatMul", x, self.weights(depth, channels, deviation=depth**-0.5))
        return self("Add", product, self.weights(channels))

    def classify(self, x: str, weights: str, bias: str) -> onnx.ModelProto:
        features = self("Flatten", self("GlobalAveragePool", x))
        return self.finish(self("Gemm", features, weights, bias, transB=1))


def resnet(state: dict[str, Array]) -> onnx.ModelProto:
    """From a checkpoint with torchvision's names."""
    n = Network()

    def layer(x: str, convolution: str, norm: str, stride: int = 1) -> str:
        weights = state[f"{convolution}.weight"]
        scale = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + np.float32(1e-5))
        bias = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * scale
        operands = map(n.constant, (weights * scale[:, None, None, None], bias))
        return n("Conv", x, *operands, strides=[stride] * 2, pads=[weights.shape[-1] // 2] * 4)

    x = n("Relu", layer(n.input("image", "batch", 3, 224, 224), "conv1", "bn1", 2))
    x = n("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in sorted({it.partition(".conv")[0] for it in state if ".conv" in it}):
        stride = 2 if block.endswith(".0") and block != "layer1.0" else 1
        y, count = x, 3 if f"{block}.conv3.weight" in state else 2
        for at in range(1, count + 1):
            y = n("Relu", y) if at > 1 else y
            y = layer(y, f"{block}.conv{at}", f"{block}.bn{at}", stride if at == count - 1 else 1)
        if f"{block}.downsample.0.weight" in state:
            x = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = n("Relu", n("Add", y, x))
    return n.classify(x, n.constant(state["fc.weight"]), n.constant(state["fc.bias"]))


def mobilenet_v2() -> onnx.ModelProto:
    n = Network()

    def relu6(x: str) -> str:
        return n("Clip", x, 0, 6)

    x, depth = relu6(n.convolution(n.input("image", "batch", 3, 224, 224), 3, 32, 3, 2)), 32
    stages = [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    for stage, (channels, count, first_stride) in enumerate(stages):
        for block in range(count):
            width = 6 * depth if stage else depth
            y = relu6(n.convolution(x, depth, width, 1)) if stage else x
            y = relu6(n.convolution(y, width, width, 3, 1 if block else first_stride, width))
            y = n.convolution(y, width, channels, 1)
            x, depth = n("Add", x, y) if block else y, channels
    x = relu6(n.convolution(x, depth, 1280, 1))
    return n.classify(x, n.weights(1000, 1280, deviation=0.003), n.weights(1000))


def recurrent(
    operator: str, layers: int = 2, steps: int = 100, width: int = 256
) -> onnx.ModelProto:
    n = Network()
    x, rows = n.input("sequence", steps, 1, width), width * (4 if operator == "LSTM" else 3)
    options = {"linear_before_reset": 1} if operator == "GRU" else {}
    for _ in range(layers):
        weights = [n.weights(1, rows, width), n.weights(1, rows, width), n.weights(1, 2 * rows)]
        x = n("Squeeze", n(operator, x, *weights, hidden_size=width, **options), n.ints(1))
    return n.finish(x)


def gpt2_step(layers: int = 6, heads: int = 12, words: int = 50257) -> onnx.ModelProto:
    """One token, with the keys and values of those before it. The defaults are distilgpt2's."""
    n, width, presents = Network(), 64 * heads, []

    def normalise(x: str) -> str:
        return n("LayerNormalization", x, n.constant(np.ones(width, np.float32)), n.weights(width))

    token, position = (
        n.input(it, 1, 1, kind=onnx.TensorProto.INT64) for it in ("token", "position")
    )
    embeddings = n.weights(words, width)
    x = n("Add", n("Gather", embeddings, token), n("Gather", n.weights(1024, width), position))
    for layer in range(layers):
        joined, parts = n.dense(normalise(x), width, 3 * width), []
        for first in range(0, 3 * width, width):
            part = n("Slice", joined, n.ints(first), n.ints(first + width), n.ints(2))
            parts.append(
                n("Transpose", n("Reshape", part, n.ints(1, 1, heads, 64)), perm=[0, 2, 1, 3])
            )
        for name, part in zip(("keys", "values"), parts[1:], strict=True):
            presents.append(
                n("Concat", n.input(f"{name}{layer}", 1, heads, "past", 64), part, axis=2)
            )
        scores = n("MatMul", parts[0], n("Transpose", presents[-2], perm=[0, 1, 3, 2]))
        mixed = n("MatMul", n("Softmax", n("Div", scores, 8)), presents[-1])
        mixed = n("Reshape", n("Transpose", mixed, perm=[0, 2, 1, 3]), n.ints(1, 1, width))
        x = n("Add", x, n.dense(mixed, width, width))
        y = n.dense(normalise(x), width, 4 * width)
        curve = n("Tanh", n("Mul", n("Add", y, n("Mul", n("Pow", y, 3), 0.044715)), 0.7978846))
        x = n("Add", x, n.dense(n("Mul", n("Mul", y, 0.5), n("Add", curve, 1)), 4 * width, width))
    return n.finish(n("MatMul", normalise(x), n("Transpose", embeddings)), *presents)
