"""TensorFlow Lite's operators. To sweep another, add a row to `OPERATORS`."""

from functools import partial

import numpy as np

from .graph import Operator, require
from .rounding import RUNS
from .tensors import BOOL, FLOAT, Array, Shape, Tensor
from .tflite_file import type_code
from .tflite_graph import TfliteGraph as Graph

INT8, UINT8, INT16 = QUANTISED = ("qint8", "quint8", "qint16")
INT32 = "int32"
REAL = (FLOAT, *QUANTISED)
SIGNED = (FLOAT, INT8, INT16)
NUMBERS = (*REAL, INT32)
ANY = (*NUMBERS, "int64", BOOL)
PLAIN = (FLOAT, "int8", "uint8", "int16", INT32, "int64", BOOL)


def ints(g: Graph, values: object) -> Tensor:
    return g.constant(values, INT32)


def either(g: Graph, values: Array) -> Tensor:
    """Indices as a constant, or as an input that has them in every case."""
    if g.flag():
        return ints(g, values)
    tensor = g.input(Tensor(INT32, values.shape))
    tensor.values = {case: [values.astype(np.int32)] * RUNS for case in tensor.values}
    return tensor


def reach(x: Tensor) -> float | None:
    return x.scale * np.iinfo(x.dtype).max / (1 + (x.kind == UINT8)) if x.is_quantised else None


def rescaled(g: Graph, x: Tensor, gain: float = 1, shape: Shape = ()) -> Tensor:
    """A tensor of the same kind, with a quantisation of its own."""
    return g.tensor(x.kind, shape, gain * (reach(x) or 1))


def activation(g: Graph, x: Tensor) -> dict[str, int]:
    """None, ReLU, ReLU from -1 to 1, or ReLU6."""
    # Micro ignores an activation on some plain integers.
    code = g.pick(0, 0, 1, 2, 3) if x.kind in REAL else 0
    if code and x.is_float:
        g.keep_cases(x, np.isfinite)
    return {"fusedActivationFunction": code}


def has_negative(values: Array) -> object:
    return values != np.iinfo(np.int32).min


def unary(g: Graph, name: str, x: Tensor, gain: float = 1) -> Tensor:
    if x.kind == INT32:
        g.keep_cases(x, has_negative)
    return g.apply(name, [x], rescaled(g, x, gain))


def rectify(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x], g.pick(x.like(), rescaled(g, x)))


def bounded(g: Graph, name: str, x: Tensor, low: int, high: int = 1, **options: object) -> Tensor:
    """The specification fixes the quantisation of a result that lies between `low` and `high`."""
    result = Tensor(x.kind)
    if x.kind == INT16:
        result.scales = [max(-low, high) / 32768]
    elif x.is_quantised:
        result.scales = [(high - low) / 256]
        result.zero_point = np.iinfo(x.dtype).min + min(255, -low * 256 // (high - low))
    return g.apply(name, [x], result, **options)


def softmax(g: Graph, name: str, x: Tensor) -> Tensor:
    return bounded(g, name, x, 0, table="Softmax", beta=g.pick(1.0, 1.0, 1.0, 0.5))


def wide_softmax(g: Graph, name: str, x: Tensor) -> Tensor:
    result = Tensor(INT16, x.shape, [1 / 65536], -32768)
    g.apply(name, [x], result, table="Softmax", beta=g.pick(1.0, 0.5))
    # Other operators take no 16-bit zero point.
    return g.apply("QUANTIZE", [result], Tensor("qint32", x.shape, [1 / 65536]))


def leaky_relu(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x], rescaled(g, x), table="LeakyRelu", alpha=g.pick(0.01, 0.2, 1.5, -0.3))


def gelu(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x], rescaled(g, x), table="Gelu", approximate=g.flag())


def prelu(g: Graph, name: str, x: Tensor) -> Tensor:
    kind = INT8 if x.kind == INT16 else x.kind
    slopes = g.filled(g.tensor(kind, (1,) * (x.rank - 2) + x.shape[-1:], 1))
    return g.apply(name, [x, slopes], rescaled(g, x, shape=x.shape))


def binary(g: Graph, name: str, x: Tensor, table: str | None = None, gain: float = 1.5) -> Tensor:
    y = g.operand(rescaled(g, x, shape=g.broadcastable(x)))
    options = {"table": table, **activation(g, x)} if table else {}
    if options.get("fusedActivationFunction") and y.is_float:
        g.keep_cases(y, np.isfinite)
    if x.kind in (INT32, "int64"):
        # Signed overflow is undefined in the kernels.
        for it in x, y:
            g.keep_cases(it, lambda values: np.abs(values.astype(float)) < 20000)
    return g.apply(name, g.pick([x, y], [y, x]), rescaled(g, x, gain, x.shape), **options)


def divide(g: Graph, name: str, x: Tensor, table: str | None = None) -> Tensor:
    y = g.filled(rescaled(g, x, shape=g.broadcastable(x)), least=0.5)
    if x.is_float and g.flag():
        # Some of the edges are multiples of these.
        y = g.constant(g.random.choice([1, 1.5, 2.5, 3, 6, 20, 127.5], y.shape), FLOAT)
    if y.constant is not None and not x.is_quantised:
        y.constant = np.asarray(y.constant * g.random.choice([-1, 1], y.shape), y.dtype)
    if x.kind == INT32:
        g.keep_cases(x, has_negative)
    options = {"table": table, **activation(g, x)} if table else {}
    result = rescaled(g, x, 0.25)
    # With a coarser result, the kernel shifts a small quotient by more bits than it has.
    require(not x.is_quantised or x.scale / y.scale / result.scale >= np.iinfo(x.dtype).max)
    return g.apply(name, [x, y], result, **options)


def arctangent(g: Graph, name: str, x: Tensor) -> Tensor:
    """The kernel does not broadcast."""
    return g.apply(name, [x, g.operand(x.like(x.shape))], x.like())


def power(g: Graph, name: str, x: Tensor) -> Tensor:
    y = g.pick(g.constant(g.pick(2, 3, 0.5, -1), x.kind), g.filled(x.like(x.shape[-1:])))
    return g.apply(name, [x, y], x.like())


def same_scale(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x, g.operand(x.like(g.broadcastable(x)))], x.like())


def add_n(g: Graph, name: str, x: Tensor) -> Tensor:
    operands = [x, g.input(x.like(x.shape)), g.filled(x.like(x.shape))]
    return g.apply(name, operands, rescaled(g, x, 2, x.shape))


def compare(g: Graph, name: str, x: Tensor) -> Tensor:
    shape = g.broadcastable(x)
    y = g.operand(g.pick(x.like(shape), rescaled(g, x, shape=shape)))
    return g.apply(name, [x, y], Tensor(BOOL, x.shape))


def select(g: Graph, name: str, x: Tensor) -> Tensor:
    shape = x.shape if name == "SELECT" else g.broadcastable(x)
    if x.kind == BOOL:
        chosen = g.input(g.tensor(g.pick(FLOAT, INT8), x.shape))
        return g.apply(name, [x, chosen, g.operand(chosen.like(shape))], chosen.like())
    return g.apply(name, [g.input(Tensor(BOOL, x.shape)), x, g.operand(x.like(shape))], x.like())


def convert(g: Graph, name: str, x: Tensor, to: str) -> Tensor:
    if x.is_float and to != BOOL:
        # Floats convert through an `int`, which is undefined for what it cannot hold.
        limits = np.iinfo(np.int16 if name == "QUANTIZE" else to)
        g.keep_cases(x, lambda values: (values > limits.min - 1) & (values < limits.max))
    # A result of 32 bits has room to spare, as the kernel lets it overflow.
    return g.apply(name, [x], g.tensor(to, x.shape, 1000 if to == "qint32" else reach(x)))


def parameters(g: Graph, x: Tensor, shape: Shape, axis: int) -> tuple[Tensor, Tensor]:
    """Weights whose output channels lie along `axis`, and their biases."""
    channels = shape[axis]
    terms = int(np.prod(shape)) // channels
    if x.is_float:
        return g.weights(shape, terms, FLOAT), g.weights((channels,), 1, FLOAT)
    if x.kind == UINT8:
        weights = g.filled(g.tensor(UINT8, shape, terms**-0.5))
        weights.zero_point = g.between(100, 150)
    else:
        top = 7 if g.operator.name.endswith(".int4") else 127
        weights = g.constant(g.random.integers(-top, top + 1, shape), INT8)
        weights.stored_as = "INT4" if top == 7 else None
        # Micro takes only one scale there, and LiteRT rounds otherwise.
        count = 1 if g.operator.name == "FULLY_CONNECTED.int4" else g.pick(1, channels, channels)
        scales = g.random.uniform(0.5, 2, count) * terms**-0.5 / top
        weights.scales, weights.scale_axis = scales.astype(np.float32).tolist(), axis
    most = np.iinfo(x.dtype).max * 60
    kind = g.pick("qint64", "qint64", "qint32") if x.kind == INT16 else "qint32"
    bias = g.constant(g.random.integers(-most, most, channels), kind)
    bias.scales = [x.scale * it for it in weights.scales]
    return weights, bias


def window(g: Graph) -> dict[str, int]:
    return {"padding": g.pick(0, 1), "strideW": g.pick(1, 1, 2, 3), "strideH": g.pick(1, 1, 2)}


def convolution(g: Graph, name: str, x: Tensor) -> Tensor:
    height, width = g.between(1, 3), g.between(1, 3)
    options: dict[str, object] = {**window(g), **activation(g, x)}
    options |= {"dilationWFactor": g.pick(1, 1, 2), "dilationHFactor": g.pick(1, 1, 2)}
    if name == "CONV_2D":
        groups = g.pick(1, 1, 1, 2 - x.shape[3] % 2)
        shape = (groups * g.between(1, 6), height, width, x.shape[3] // groups)
        operands = parameters(g, x, shape, 0)
        options["table"] = "Conv2D"
    else:
        multiplier = g.pick(1, 1, 2)
        operands = parameters(g, x, (1, height, width, x.shape[3] * multiplier), 3)
        options |= {"table": "DepthwiseConv2D", "depthMultiplier": multiplier}
    return g.apply(name, [x, *operands], rescaled(g, x), **options)


def convolution_3d(g: Graph, name: str, x: Tensor) -> Tensor:
    volume = g.apply("RESHAPE", [x, ints(g, [1, *x.shape])], x.like())
    shape = (g.between(1, 2), g.between(1, 3), g.between(1, 3), x.shape[3], g.between(1, 4))
    options = {"strideD": g.pick(1, 2), **window(g), **activation(g, x)}
    return g.apply(name, [volume, *parameters(g, x, shape, 4)], x.like(), table="Conv3D", **options)


def transposed_convolution(g: Graph, name: str, x: Tensor) -> Tensor:
    options = window(g) | activation(g, x)
    kernel, channels = (g.between(1, 4), g.between(2, 4)), g.between(1, 4)
    strides = options["strideH"], options["strideW"]
    sizes = [
        size * stride + options["padding"] * max(taps - stride, 0)
        for size, stride, taps in zip(x.shape[1:3], strides, kernel, strict=True)
    ]
    weights, bias = parameters(g, x, (channels, *kernel, x.shape[3]), 0)
    operands = [ints(g, [x.shape[0], *sizes, channels]), weights, x, bias][: g.pick(3, 4, 4)]
    return g.apply(name, operands, rescaled(g, x, 0.5), table="TransposeConv", **options)


def fully_connected(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank > 1)
    weights, bias = parameters(g, x, (g.between(1, 20), x.shape[-1]), 0)
    options = {"table": "FullyConnected", "keepNumDims": g.flag(), **activation(g, x)}
    return g.apply(name, [x, weights, g.pick(bias, bias, None)], rescaled(g, x), **options)


def batch_matmul(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank > 1)
    left, right = g.flag(), g.flag()
    depth = x.shape[-2 if left else -1]
    matrix = (depth, g.between(1, 6))[:: -1 if right else 1]
    y = g.operand(g.tensor(x.kind, g.pick(x.shape[:-2], ()) + matrix, 1))
    result = rescaled(g, x, depth**0.5)
    return g.apply(name, [x, y], result, table="BatchMatMul", adjX=left, adjY=right)


def pool(g: Graph, name: str, x: Tensor) -> Tensor:
    sizes = {"filterWidth": g.between(1, 3), "filterHeight": g.between(2, 3)}
    return g.apply(name, [x], x.like(), table="Pool2D", **sizes, **window(g), **activation(g, x))


def reduce(g: Graph, name: str, x: Tensor, gain: float | None = None) -> Tensor:
    result = g.pick(x.like(), rescaled(g, x, gain)) if gain else x.like()
    axes = g.pick(g.axes(x), [g.axis(x)], [1, 2] if x.rank == 4 else [0])
    if x.kind == INT32 and gain:
        g.keep_cases(x, lambda values: np.abs(values.astype(float)) < 20000)
    return g.apply(name, [x, ints(g, axes)], result, table="Reducer", keepDims=g.flag())


def arg_extreme(g: Graph, name: str, x: Tensor, table: str) -> Tensor:
    result = Tensor(g.pick(INT32, "int64"))
    return g.apply(name, [x, ints(g, g.axis(x))], result, table=table, outputType=type_code(result))


def cumulative_sum(g: Graph, name: str, x: Tensor) -> Tensor:
    options = {"table": "Cumsum", "exclusive": g.flag(), "reverse": g.flag()}
    return g.apply(name, [x, ints(g, g.axis(x))], rescaled(g, x, 4, x.shape), **options)


def top_k(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    count = ints(g, g.between(1, x.shape[-1]))
    return g.pick(*g.apply_many(name, [x, count], [x.like(), Tensor(INT32)]))


def resize(g: Graph, name: str, x: Tensor, table: str, mode: str | None) -> Tensor:
    if table == "ResizeBilinear":
        # Whether an infinity with no weight makes a NaN is an accident of the kernel.
        g.keep_cases(x, np.isfinite)
    sizes = [g.pick(2 * size, 2 * size, g.between(1, 12)) for size in x.shape[1:3]]
    options = {mode: True} if mode else {}
    return g.apply(name, [x, ints(g, sizes)], x.like(), table=table, **options)


def reshape(g: Graph, name: str, x: Tensor) -> Tensor:
    shape = g.pick([-1, *x.shape[-1:]], [1, -1], [*x.shape[::-1]] or [1])
    return g.apply(name, [x, ints(g, shape)], x.like())


def transpose(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank > 1)
    return g.apply(name, [x, ints(g, g.random.permutation(x.rank))], x.like())


def along_axis(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x, ints(g, [g.axis(x)])], x.like())


def squeeze(g: Graph, name: str, x: Tensor) -> Tensor:
    x = x if 1 in x.shape else g.apply("EXPAND_DIMS", [x, ints(g, g.axis(x))], x.like())
    return g.apply(name, [x], x.like(), table="Squeeze", squeezeDims=[x.shape.index(1)])


def concatenate(g: Graph, name: str, x: Tensor) -> Tensor:
    axis, shape = g.axis(x), list(x.shape)
    shape[axis] = g.between(1, 3)
    # Only the uint8 kernel rescales.
    y = g.operand(rescaled(g, x, shape=tuple(shape)) if x.kind == UINT8 else x.like(tuple(shape)))
    return g.apply(name, g.pick([x, y], [y, x, x]), x.like(), table="Concatenation", axis=axis)


def pack(g: Graph, name: str, x: Tensor) -> Tensor:
    operands = [x, g.operand(x.like(x.shape))]
    return g.apply(name, operands, x.like(), table="Pack", valuesCount=2, axis=g.axis(x))


def unpack(g: Graph, name: str, x: Tensor) -> Tensor:
    axis = g.axis(x)
    results = [x.like() for _ in range(x.shape[axis])]
    return g.pick(*g.apply_many(name, [x], results, table="Unpack", num=len(results), axis=axis))


def split(g: Graph, name: str, x: Tensor) -> Tensor:
    axis = g.axis(x)
    require(x.shape[axis] > 1)
    if name == "SPLIT":
        operands, table = [ints(g, axis), x], "Split"
    else:
        sizes = g.pick([1, -1], [x.shape[axis] - 1, 1])
        operands, table = [x, ints(g, sizes), ints(g, axis)], "SplitV"
    return g.pick(*g.apply_many(name, operands, [x.like(), x.like()], table=table, numSplits=2))


def pad(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    operands = [x, ints(g, [[g.between(0, min(2, it - 1)) for _ in "ab"] for it in x.shape])]
    operands += [g.filled(x.like())] if name == "PADV2" else []
    options = {"table": "MirrorPad", "mode": g.pick(0, 1)} if name == "MIRROR_PAD" else {}
    return g.apply(name, operands, x.like(), **options)


def take_slice(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    starts = [g.between(0, size // 2) for size in x.shape]
    sizes = [g.pick(-1, g.between(1, it - at)) for it, at in zip(x.shape, starts, strict=True)]
    return g.apply(name, [x, either(g, np.array(starts)), ints(g, sizes)], x.like())


def strided_slice(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    unusual = [(-1, 0, -1), (-1, -999, -2), (-3, 999, 1)] if g.flag() else []
    ranges = [
        g.pick((0, it, 1), (1, it, 2), (0, -1, 1), (0, it, 3), *unusual) if it > 1 else (0, 1, 1)
        for it in x.shape
    ]
    masks = {it: g.pick(0, g.between(0, 2**x.rank - 1)) for it in ("beginMask", "endMask")}
    axis = g.between(0, x.rank - 1)
    if g.flag() and ranges[axis][0] >= 0:
        masks["shrinkAxisMask"], ranges[axis] = 1 << axis, (ranges[axis][0], ranges[axis][0] + 1, 1)
    operands = [x, *(ints(g, it) for it in zip(*ranges, strict=True))]
    return g.apply(name, operands, x.like(), table="StridedSlice", **masks)


def gather(g: Graph, name: str, x: Tensor) -> Tensor:
    axis = g.axis(x)
    indices = either(g, g.random.integers(0, x.shape[axis], g.pick((3,), (2, 2))))
    axis = g.pick(axis, axis % x.rank, axis % x.rank)
    return g.apply(name, [x, indices], x.like(), table="Gather", axis=axis)


def gather_nd(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    sizes = x.shape[: g.between(1, x.rank)]
    return g.apply(name, [x, either(g, g.random.integers(0, sizes, (5, len(sizes))))], x.like())


def embedding(g: Graph, name: str, x: Tensor, to: str | None = None) -> Tensor:
    require(x.rank > 1 and not (to and x.zero_point and len(g.nodes)))
    x.zero_point = 0 if to else x.zero_point
    indices = either(g, g.random.integers(0, x.shape[0], 3))
    return g.apply(name, [indices, x], Tensor(to) if to else x.like())


def update_slice(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    update = g.operand(x.like(tuple(g.between(1, size) for size in x.shape)))
    starts = either(g, np.array([g.between(-1, size) for size in x.shape]))
    return g.apply(name, [x, update, starts], x.like(x.shape))


def fill(g: Graph, name: str, x: Tensor) -> Tensor:
    """Joined to its operand, since a result that is all alike is not kept."""
    require(x.rank)
    operands = [ints(g, x.shape), g.operand(x.like())] if name == "FILL" else [x]
    filled = g.apply(name, operands, x.like(x.shape))
    return g.apply("CONCATENATION", [x, filled], x.like(), table="Concatenation")


def one_hot(g: Graph, name: str, x: Tensor) -> Tensor:
    on, off = g.constant(2.5, FLOAT), g.constant(-1, FLOAT)
    axis = g.between(-1, x.rank)
    return g.apply(name, [x, ints(g, 9), on, off], Tensor(FLOAT), table="OneHot", axis=axis)


def scatter(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank == 2 and x.size < 400)
    if name == "SCATTER_ND":
        indices = either(g, g.random.integers(0, 3, (x.shape[0], 2)))
        return g.apply(name, [indices, x, ints(g, [3, 3, x.shape[1]])], x.like())
    values = g.apply("RESHAPE", [x, ints(g, [-1])], x.like())
    places = np.unravel_index(g.random.permutation(2 * x.size)[: x.size], (2, x.size))
    operands = [either(g, np.stack(places, 1)), ints(g, [2, x.size]), values, g.filled(x.like())]
    return g.apply(name, operands, x.like(), table="SparseToDense")


def bucketize(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x], Tensor(INT32), table="Bucketize", boundaries=[-2.0, 0.0, 1.5, 20.0])


def fake_quant(g: Graph, name: str, x: Tensor) -> Tensor:
    options = {"min": -g.random.uniform(0, 4), "max": g.random.uniform(1, 4)}
    return g.apply(name, [x], x.like(), table="FakeQuant", numBits=g.pick(4, 8), **options)


def tile(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    return g.apply(name, [x, ints(g, [g.between(1, 2) for _ in x.shape])], x.like())


def broadcast(g: Graph, name: str, x: Tensor) -> Tensor:
    shape = [*g.pick([], [2]), *(2 if size == 1 else size for size in x.shape)] or [3]
    return g.apply(name, [x, ints(g, shape)], x.like())


def move_depth(g: Graph, name: str, x: Tensor, table: str) -> Tensor:
    return g.apply(name, [x], x.like(), table=table, blockSize=2)


def space_to_batch(g: Graph, name: str, x: Tensor) -> Tensor:
    padding = [g.pick([0, size % 2], [1, 1 + size % 2]) for size in x.shape[1:3]]
    return g.apply(name, [x, ints(g, [2, 2]), ints(g, padding)], x.like())


def batch_to_space(g: Graph, name: str, x: Tensor) -> Tensor:
    crops = g.random.integers(0, 2, (2, 2))
    return g.apply(name, [x, ints(g, g.pick([1, 2], [2, 1])), ints(g, crops)], x.like())


Row = Operator
Exact = partial(Operator, exact=True)
# The kernels compare with `<`, so which of a NaN and a number wins is an accident of their order.
Ordering = partial(Operator, exact=True, defines_nan=False)
RESIZE_MODES = {"": None, ".corners": "alignCorners", ".centres": "halfPixelCenters"}

OPERATORS = [
    Exact("ABS", (*SIGNED, INT32), unary),
    Exact("NEG", (FLOAT, INT32), unary),
    Exact("SIGN", (FLOAT, INT32), unary, defines_nan=False),
    *(Exact(name, [FLOAT], unary) for name in ("CEIL", "FLOOR", "ROUND")),
    *(Row(name, [FLOAT], unary) for name in ("SIN", "COS", "SQUARE")),
    Row("EXP", SIGNED, partial(unary, gain=3)),
    *(Row(name, SIGNED, unary, least=0.1) for name in ("LOG", "SQRT", "RSQRT")),
    *(Ordering(name, REAL, rectify) for name in ("RELU", "RELU6")),
    *(Ordering(name, REAL[:3], rectify) for name in ("RELU_N1_TO_1", "RELU_0_TO_1")),
    Row("ELU", (FLOAT, INT8), unary),
    Row("HARD_SWISH", (FLOAT, INT8, UINT8), unary),
    Row("LEAKY_RELU", REAL, leaky_relu),
    Row("GELU", REAL, gelu),
    Row("PRELU", REAL, prelu),
    Row("LOGISTIC", REAL, partial(bounded, low=0)),
    Row("TANH", REAL, partial(bounded, low=-1)),
    Row("SOFTMAX", REAL, softmax),
    Row("SOFTMAX.wide", [INT8], wide_softmax),
    # The importer takes the logarithm of each row's sum in floats.
    Row("LOG_SOFTMAX", REAL[:3], partial(bounded, low=-16, high=0), steps={INT8: 1, UINT8: 1}),
    Row("L2_NORMALIZATION", (FLOAT, INT8, UINT8), partial(bounded, low=-1, table="L2Norm")),
    Row("ADD", (*NUMBERS, "int64"), partial(binary, table="Add")),
    Row("SUB", NUMBERS, partial(binary, table="Sub")),
    Row("MUL", NUMBERS, partial(binary, table="Mul", gain=3)),
    Row("SQUARED_DIFFERENCE", (*SIGNED, INT32), partial(binary, gain=8)),
    Row("ATAN2", [FLOAT], arctangent),
    Row("DIV", NUMBERS, partial(divide, table="Div")),
    Exact("FLOOR_DIV", (FLOAT, INT32), divide),
    Exact("FLOOR_MOD", (FLOAT, INT32), divide),
    Row("POW", [FLOAT], power, least=0.1),
    Row("ADD_N", (FLOAT, INT8), add_n),
    *(Ordering(name, (*NUMBERS, "int64"), same_scale) for name in ("MAXIMUM", "MINIMUM")),
    *(
        Exact(name, (FLOAT, INT8, UINT8, INT32, "int64"), compare)
        for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
    ),
    *(Exact(f"{name}.truths", [BOOL], compare) for name in ("EQUAL", "NOT_EQUAL")),
    *(
        Exact(f"{name}.words", [INT16], compare)
        for name in ("EQUAL", "LESS", "GREATER", "GREATER_EQUAL")
    ),
    *(Row(name, [BOOL], same_scale) for name in ("LOGICAL_AND", "LOGICAL_OR")),
    Row("LOGICAL_NOT", [BOOL], unary),
    *(
        Row(it, ("int8", "uint8", "int16", INT32), same_scale)
        for it in ("BITWISE_XOR", "RIGHT_SHIFT")
    ),
    *(Exact(name, (*REAL, BOOL), select) for name in ("SELECT", "SELECT_V2")),
    *(
        Exact(f"CAST.{to}", [it for it in PLAIN if it != to], partial(convert, to=to), least=0)
        for to in PLAIN
    ),
    Exact("CAST.uint32", (FLOAT, INT32), partial(convert, to="uint32"), least=0),
    Exact("CAST.unsigned", ["uint32"], partial(convert, to=FLOAT)),
    Exact("CAST.quantised", (INT8, UINT8), partial(convert, to=FLOAT)),
    *(Exact(f"QUANTIZE.{to}", REAL, partial(convert, to=to)) for to in (INT8, INT16)),
    Exact(f"QUANTIZE.{UINT8}", REAL[:3], partial(convert, to=UINT8)),
    Exact("QUANTIZE.qint32", (INT8, INT16), partial(convert, to="qint32")),
    *(Exact(f"QUANTIZE.narrow.{to}", ["qint32"], partial(convert, to=to)) for to in (INT8, INT16)),
    Exact("FAKE_QUANT", [FLOAT], fake_quant, defines_nan=False),
    Ordering("BUCKETIZE", (FLOAT, INT32), bucketize),
    Row("DEQUANTIZE", QUANTISED, partial(convert, to=FLOAT)),
    *(Row(name, REAL, convolution, rank=4) for name in ("CONV_2D", "DEPTHWISE_CONV_2D")),
    *(Row(f"{it}.int4", [INT8], convolution, rank=4) for it in ("CONV_2D", "DEPTHWISE_CONV_2D")),
    Row("CONV_3D", [FLOAT], convolution_3d, rank=4),
    Row("TRANSPOSE_CONV", REAL, transposed_convolution, rank=4),
    # LiteRT, the only oracle for uint8, rescales in 64-bit floats.
    Row("FULLY_CONNECTED", REAL, fully_connected, steps={UINT8: 1}),
    Row("FULLY_CONNECTED.int4", [INT8], fully_connected),
    Row("BATCH_MATMUL", SIGNED, batch_matmul),
    Row("AVERAGE_POOL_2D", REAL, pool, rank=4),
    Ordering("MAX_POOL_2D", REAL, pool, rank=4),
    Row("L2_POOL_2D", [FLOAT], pool, rank=4),
    Row("MEAN", NUMBERS, partial(reduce, gain=0.5)),
    Row("SUM", NUMBERS, partial(reduce, gain=3)),
    Row("REDUCE_PROD", [FLOAT], reduce),
    *(Ordering(name, NUMBERS, reduce) for name in ("REDUCE_MAX", "REDUCE_MIN")),
    *(Row(name, [BOOL], reduce) for name in ("REDUCE_ANY", "REDUCE_ALL")),
    Ordering("ARG_MAX", (FLOAT, INT8, UINT8, INT32), partial(arg_extreme, table="ArgMax")),
    Ordering("ARG_MIN", (FLOAT, INT8, UINT8, INT32), partial(arg_extreme, table="ArgMin")),
    Ordering("TOPK_V2", (FLOAT, INT8), top_k),
    Row("CUMSUM", (FLOAT, INT8), cumulative_sum),
    *(
        Row(
            f"RESIZE_BILINEAR{it}",
            REAL,
            partial(resize, table="ResizeBilinear", mode=mode),
            4,
            steps={UINT8: 1},
        )
        for it, mode in RESIZE_MODES.items()
    ),
    *(
        Exact(
            f"RESIZE_NEAREST_NEIGHBOR{it}",
            REAL,
            partial(resize, table="ResizeNearestNeighbor", mode=mode),
            rank=4,
        )
        for it, mode in RESIZE_MODES.items()
    ),
    Exact("RESHAPE", ANY, reshape),
    Exact("TRANSPOSE", REAL, transpose),
    Exact("EXPAND_DIMS", SIGNED, along_axis),
    Exact("REVERSE_V2", ANY, along_axis),
    Exact("SQUEEZE", ANY, squeeze),
    Exact("CONCATENATION", ANY, concatenate),
    Exact("PACK", (*NUMBERS, "int64"), pack),
    Exact("UNPACK", NUMBERS, unpack),
    *(Exact(name, NUMBERS, split) for name in ("SPLIT", "SPLIT_V")),
    *(Exact(name, NUMBERS, pad) for name in ("PAD", "PADV2", "MIRROR_PAD")),
    Exact("SLICE", ANY, take_slice),
    Exact("STRIDED_SLICE", (*NUMBERS, BOOL), strided_slice),
    Exact("GATHER", NUMBERS, gather),
    Exact("GATHER_ND", SIGNED, gather_nd),
    Exact("EMBEDDING_LOOKUP", (FLOAT, INT8), embedding),
    Row("EMBEDDING_LOOKUP.hybrid", [INT8], partial(embedding, to=FLOAT)),
    Exact("DYNAMIC_UPDATE_SLICE", (*SIGNED, INT32), update_slice),
    Exact("FILL", (*SIGNED, INT32, "int64"), fill),
    Exact("ZEROS_LIKE", (FLOAT, INT8, INT32, "int64"), fill),
    Exact("ONE_HOT", [INT32], one_hot),
    Row("SCATTER_ND", [FLOAT], scatter, rank=2),
    Exact("SPARSE_TO_DENSE", (FLOAT, INT32), scatter, rank=2),
    Exact("TILE", (FLOAT, INT8, UINT8), tile),
    Exact("BROADCAST_TO", ANY, broadcast),
    Exact("SPACE_TO_DEPTH", REAL[:3], partial(move_depth, table="SpaceToDepth"), rank=4),
    Exact("DEPTH_TO_SPACE", REAL[:3], partial(move_depth, table="DepthToSpace"), rank=4),
    Exact("SPACE_TO_BATCH_ND", REAL, space_to_batch, rank=4),
    Exact("BATCH_TO_SPACE_ND", REAL, batch_to_space, rank=4),
]
