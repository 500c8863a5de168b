"""Writes the models that show each fault into the current folder."""

import numpy as np
import onnx
import onnx_networks
from tflite_writer import Model, i32, ints

FULLY_CONNECTED, CAST, RESIZE_NEAREST_NEIGHBOR, QUANTIZE = 9, 53, 97, 114
RELU6 = 3


def layer() -> None:
    model, steps = Model(), (0.125, 0)
    weights = np.random.default_rng(0).integers(-1, 2, (32, 16), np.int8)
    x = model.tensor("x", 1, 16, kind="int8", steps=steps)
    operands = [x, model.constant(weights), model.constant(np.arange(32, dtype="<i4"), steps)]
    sums = model.tensor("sums", 1, 32, kind="int8", steps=steps)
    model.apply(FULLY_CONNECTED, operands, sums, {3: i32(8), 4: {0: i32(RELU6)}})
    model.save("relu6.tflite", [x], sums)


def conversions() -> None:
    model = Model()
    x, y = model.tensor("x", 8), model.tensor("y", 8, kind="uint8", steps=(0.5, 100))
    model.save("quantize_uint8.tflite", [x], model.apply(QUANTIZE, [x], y, {}))

    model = Model()
    x, y = model.tensor("x", 2, kind="int32"), model.tensor("y", 2, kind="int16")
    model.save("cast.tflite", [x], model.apply(CAST, [x], y, {}))


def resize() -> None:
    model = Model()
    image, result = model.tensor("image", 1, 3, 14, 2), model.tensor("resized", 1, 6, 28, 2)
    operands = [image, model.constant(ints(6, 28))]
    model.apply(RESIZE_NEAREST_NEIGHBOR, operands, result, {3: i32(74), 4: {}})
    model.save("resize.tflite", [image], result)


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
    "mirror": """(float[1, 1, 4] x) => (float[1, 1, 9] y) {
        pads = Constant<value = int64[6] {0, 0, 3, 0, 0, 2}>()
        y = Pad<mode = "reflect">(x, pads)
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
    onnx_networks.write()
    layer()
    conversions()
    resize()
