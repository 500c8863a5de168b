"""Writes the models that show each fault into the current folder."""

import numpy as np
import onnx
from tflite_writer import Model, Node, i32, ints

FULLY_CONNECTED, LOGISTIC, CAST, RESIZE_NEAREST_NEIGHBOR, QUANTIZE = 9, 14, 53, 97, 114
RELU6 = 3


def dense(model: Model, kind: str, scale: float, biases: list[int], activation: int = 0) -> int:
    """Takes tensor 0. The weights' scale is one that every runtime rounds alike."""
    steps, weight_scale = (scale, 0), 19661 / 2**18 if kind == "int16" else 1
    weights = np.random.default_rng(0).integers(-1, 2, (len(biases), 16), np.int8)
    operands = [
        model.tensor("x", 1, 16, kind=kind, steps=steps),
        model.constant(weights, (weight_scale, 0)),
        model.constant(
            np.array(biases, "<i8" if kind == "int16" else "<i4"), (scale * weight_scale, 0)
        ),
    ]
    sums = model.tensor("sums", 1, len(biases), kind=kind, steps=steps)
    return model.apply(FULLY_CONNECTED, operands, sums, {3: i32(8), 4: {0: i32(activation)}})


def layers() -> None:
    model = Model()
    model.save("relu6.tflite", [0], dense(model, "int8", 0.125, list(range(32)), RELU6))

    model = Model()
    logits = dense(model, "int8", 0.0625, list(range(32)))
    scores = model.tensor("scores", 1, 32, kind="int8", steps=(1 / 256, -128))
    model.save("sigmoid.tflite", [0], model.apply(LOGISTIC, [logits], scores, {}))

    for name, biases in (("biases", [-9000, -1, 0, 70]), ("equal_biases", [-5] * 4)):
        model = Model()
        model.save(f"{name}.tflite", [0], dense(model, "int16", 0.125, biases))


def conversions() -> None:
    for kind, zero_point in (("int8", -3), ("uint8", 100), ("int16", 0)):
        model = Model()
        x, y = model.tensor("x", 8), model.tensor("y", 8, kind=kind, steps=(0.5, zero_point))
        model.save(f"quantize_{kind}.tflite", [x], model.apply(QUANTIZE, [x], y, {}))

    model = Model()
    x, y = model.tensor("x", 2, kind="int32"), model.tensor("y", 2, kind="int16")
    model.save("cast.tflite", [x], model.apply(CAST, [x], y, {}))


def resizes() -> None:
    model, results = Model(), list[int]()
    image = model.tensor("image", 1, 3, 14, 2)
    for align_corners, half_pixel in ((0, 0), (1, 0), (0, 1)):
        options: dict[int, Node] = {3: i32(74), 4: {0: i32(align_corners), 1: i32(half_pixel)}}
        for size in ((6, 28), (2, 5), (7, 46)):
            result = model.tensor(f"resized{len(results)}", 1, *size, 2)
            operands = [image, model.constant(ints(*size))]
            results.append(model.apply(RESIZE_NEAREST_NEIGHBOR, operands, result, options))
    model.save("resizes.tflite", [image], *results)


ONNX_GRAPHS = {
    "float8": """(float[3] x, float8e4m3fn[1] like) => (float[3] y) {
        narrow = CastLike(x, like)
        y = Cast<to = 1>(narrow)
    }""",
    "pad": "(float[3] x, int64[2] pads) => (float[1] y) { y = Pad(x, pads) }",
    "lstm": """(float[2, 1, 1] x, int32[1] lengths) => (float[2, 1, 1, 1] y) {
        weights = Constant<value = float[1, 4, 1] {1, 1, 1, 1}>()
        y = LSTM<hidden_size = 1>(x, weights, weights, "", lengths)
    }""",
    "loss": """(float[2, 2] x, int64[2] classes, float[2] weights) => (float y) {
        y = SoftmaxCrossEntropyLoss(x, classes, weights)
    }""",
    "mean": """(int64[1] x, int64[2] places, int64[2] updates) => (int64[1] y) {
        y = ScatterElements<reduction = "mean">(x, places, updates)
    }""",
    "depth": """(float[1, 2, 2, 2] x) => (float[1, 8, 1, 1] y) {
        y = SpaceToDepth<blocksize = 2, mode = "CRD">(x)
    }""",
    "scan": """(float[1, 1] start, float[1, 2, 1] x) => (float[1, 1] y) {
        y = Scan<num_scan_inputs = 1, body = step (float[1] a, float[1] b) => (float[1] sum) {
            sum = Add(a, b)
        }>("", start, x)
    }""",
    "boxes": """(float[1, 2, 4] boxes, float[1, 1, 2] scores) => (int64[kept, 3] y) {
        most = Constant<value = int64[1] {2}>()
        half = Constant<value = float[1] {0.5}>()
        y = NonMaxSuppression(boxes, scores, most, half, half)
    }""",
    "wrap": """(float[3] x) => (float[6] y) {
        pads = Constant<value = int64[2] {1, 2}>()
        y = Pad<mode = "wrap">(x, pads)
    }""",
    "flat": "(float[2] x) => (float scale) { steps, scale, zero = DynamicQuantizeLinear(x) }",
    "hamming": "(int32 size) => (float[2] y) { y = HammingWindow<alpha = 2.0, beta = 0.0>(size) }",
    "lrn": """(float[1, 1, 1, 1] x) => (float[1, 1, 1, 1] y) {
        half = Cast<to = 10>(x)
        normal = LRN<size = 1, alpha = 1.0, beta = 0.5, bias = 0.0>(half)
        y = Cast<to = 1>(normal)
    }""",
    "batch": """(int8[2, 1, 2] a, int8[2, 2, 1] b, float scale, int8 zero) => (int8[2, 1, 1] y) {
        y = QLinearMatMul(a, scale, zero, b, scale, zero, scale, zero)
    }""",
    "determinant": "(float[2, 2] x) => (float y) { y = Det(x) }",
    "resigned": "(uint8[2] x) => (int8[2] y) { y = Cast<to = 3>(x) }",
}


if __name__ == "__main__":
    for name, graph in ONNX_GRAPHS.items():
        opset = {"scan": 8, "mean": 29, "hamming": 29, "depth": 28}.get(name, 21)
        text = f'<ir_version: 10, opset_import: ["": {opset}]> main {graph}'
        onnx.save(onnx.parser.parse_model(text), f"{name}.onnx")
    layers()
    conversions()
    resizes()
