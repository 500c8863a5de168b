"""Small ONNX networks with the forms that real exports have."""

import logging
import re
from collections.abc import Iterator

import numpy as np
import onnx
from onnxruntime import quantization

# A name such as `w_4_3` stands for random weights of that shape.
GRAPHS = {
    "images": """(float[batch, 3, 17, 14] x) => (float[batch, 5] y, float[batch, 6, 2, 3] means)
    <float zero = {0}, float six = {6}, int64[8] pads = {0, 0, 1, 0, 0, 0, 0, 2}> {
        a = Conv<strides = [2, 1], pads = [1, 0, 2, 1], dilations = [1, 2]>(x, w_8_3_3_2, w_8)
        b = Clip(a, zero, six)
        c = Conv<group = 8, auto_pad = "SAME_LOWER">(b, w_8_1_2_3)
        d = Add(b, c)
        variance = Exp(w_8)
        e = BatchNormalization(d, w_8, w_8, w_8, variance)
        f = MaxPool<kernel_shape = [3, 2], strides = [2, 2], pads = [1, 0, 0, 0], ceil_mode = 1>(e)
        g = Conv<group = 2>(f, w_6_4_1_1)
        h = Pad(g, pads)
        means = AveragePool<kernel_shape = [4, 3], strides = [3, 4], pads = [0, 1, 1, 0], ceil_mode = 1>(h)
        i = Concat<axis = 1>(f, g)
        j = GlobalAveragePool(i)
        k = Flatten(j)
        y = Gemm<transB = 1>(k, w_5_14, w_5)
    }""",
    "tiles": """(float[batch, 48, 25, 28] x) => (float[batch, 48, 23, 26] y) {
        a = Conv<pads = [1, 1, 1, 1]>(x, w_64_48_3_3, w_64)
        b = Relu(a)
        y = Conv(b, w_48_64_3_3)
    }""",
    "classifier": """(float[1, 16, 9, 9] x) => (float[1, 60] y) {
        a = Conv<pads = [1, 1, 1, 1]>(x, w_64_16_3_3, w_64)
        b = Relu(a)
        c = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(b)
        d = Conv<group = 64, pads = [1, 1, 1, 1]>(c, w_64_1_3_3)
        e = Add(c, d)
        f = GlobalAveragePool(e)
        g = Flatten(f)
        h = Gemm<transB = 1>(g, w_1024_64, w_1024)
        y = MatMul(h, w_1024_60)
    }""",
    "tokens": """(int64[1, length] ids) => (float[1, length, 64] y) {
        a = Gather(w_2_64, ids)
        b = MatMul(a, w_64_1024)
        root = Constant<value = float {1.4142135}>()
        scaled = Div(b, root)
        c = Erf(scaled)
        y = MatMul(c, w_1024_64)
    }""",
    "merged": """(int64[1, length] ids, float[1, past, 64] cache, bool[1] uses_cache)
            => (float[1, length, 2048] y, float[1, all, 64] present) {
        y, present = If(uses_cache) <
            then_branch = later () => (float[1, length, 2048] logits, float[1, all, 64] keys) {
                x = Gather(w_2048_64, ids)
                keys = Concat<axis = 1>(cache, x)
                turned = Transpose<perm = [0, 2, 1]>(keys)
                scores = MatMul(x, turned)
                eight = Constant<value = float {8}>()
                scaled = Div(scores, eight)
                masked = Add(scaled, w_1)
                shares = Softmax(masked)
                mixed = MatMul(shares, keys)
                columns = Transpose(w_2048_64)
                logits = MatMul(mixed, columns)
            },
            else_branch = first () => (float[1, length, 2048] logits, float[1, all, 64] keys) {
                x = Gather(w_2048_64, ids)
                keys = Constant<value = float[1, 0, 64] {}>()
                columns = Transpose(w_2048_64)
                logits = MatMul(x, columns)
            }
        >
    }""",
    "recurrent": """(float[steps, 2, 3] x, float[2, 2, 4] start) => (float[steps, 1, 2, 4] y, float[2, 2, 4] memory)
    <int64[3] rows = {0, 0, -1}> {
        a, hidden, memory = LSTM<hidden_size = 4, direction = "bidirectional">(x, w_2_16_3, w_2_16_4, w_2_32, "", start, start)
        b = Transpose<perm = [0, 2, 1, 3]>(a)
        c = Reshape(b, rows)
        d = GRU<hidden_size = 4, linear_before_reset = 1>(c, w_1_12_8, w_1_12_4, w_1_24)
        e = ReduceMax<axes = [1], keepdims = 0>(d)
        f = GRU<hidden_size = 4, direction = "reverse">(e, w_1_12_4, w_1_12_4, w_1_24)
        g = ReduceMax<axes = [1], keepdims = 0>(f)
        y = RNN<hidden_size = 4>(g, w_1_4_4, w_1_4_4)
    }""",
    "uneven": """(float[1, 2, 4, 5] x) => (float[1, 3, 8, 10] y, float[1, 3, 5, 5] z) {
        y = ConvTranspose<strides = [2, 2], auto_pad = "SAME_UPPER">(x, w_2_3_3_3)
        z = ConvTranspose<pads = [1, 0, 0, 2]>(x, w_2_3_3_3)
    }""",
    "functions": """(float[1, 2, 3, 8] x) => (float[1, 2, 3, 8] y) {
        a = RMSNormalization(x, w_8)
        b = RotaryEmbedding(a, w_1_3_4, w_1_3_4)
        y = Attention<is_causal = 1>(b, x, a)
    }""",
    "unnamed": """(float[?, ?] a, float[] b) => (float[] y, float[] same) {
        y = MatMul(a, b)
        same = Identity(a)
    }""",
    "halves": """(float16[batch, 8] x) => (float16[batch, 4] y) {
        weights = Cast<to = 10>(w_8_4)
        a = MatMul(x, weights)
        y = Softmax(a)
    }""",
    "narrowings": """(double[12] x) => (float[12] single, float16[12] half, float[12] back) {
        single = Cast<to = 1>(x)
        half = Cast<to = 10>(single)
        back = Cast<to = 1>(half)
    }""",
}


class Calibration(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        arrays = np.random.default_rng(1).standard_normal((8, 1, 16, 9, 9), np.float32)
        self.samples: Iterator[object] = ({"x": it} for it in arrays)

    def get_next(self) -> object:
        return next(self.samples, None)


def write() -> None:
    random = np.random.default_rng(0)
    for name, graph in GRAPHS.items():
        opset = 23 if name == "functions" else 17
        model = onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["": {opset}]> main {graph}'
        )
        for weights in sorted(set(re.findall(r"\bw(?:_\d+)+", graph))):
            array = 0.3 * random.standard_normal(
                [int(it) for it in weights.split("_")[1:]], np.float32
            )
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, weights))
        onnx.save(model, f"{name}.onnx")

    logging.disable(logging.WARNING)
    kinds, formats = quantization.QuantType, quantization.QuantFormat
    # With all eight bits, onnxruntime's own products of mixed signs saturate on AVX2.
    for name, options in {
        "qdq_int8": {"per_channel": True},
        "qdq_uint8": {"activation_type": kinds.QUInt8, "weight_type": kinds.QUInt8},
        "qoperator": {
            "quant_format": formats.QOperator,
            "activation_type": kinds.QUInt8,
            "reduce_range": True,
        },
    }.items():
        quantization.quantize_static("classifier.onnx", f"{name}.onnx", Calibration(), **options)
    quantization.quantize_dynamic(
        "tokens.onnx", "dynamic.onnx", per_channel=True, reduce_range=True
    )
