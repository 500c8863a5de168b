"""ONNX's operators. To sweep another, add a row to `OPERATORS`."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .graph import Operator, require
from .onnx_graph import OnnxGraph as Graph
from .onnx_graph import type_code
from .tensors import BOOL, FLOAT, Tensor

INT64 = "int64"
BYTES = ("int8", "uint8")
FLOATS = (FLOAT, "float64", "float16")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = ("int8", "int16", "int32", INT64, *UNSIGNED)
NUMBERS = (*FLOATS, *INTEGERS)
COMMON = (FLOAT, *BYTES, "int32", INT64)
# For operators that only move elements.
MOVED = (FLOAT, "uint8")


def ints(g: Graph, values: object) -> Tensor:
    return g.constant(values, INT64)


def unary(
    g: Graph, name: str, x: Tensor, to: str | None = None, **choices: Sequence[object]
) -> Tensor:
    """`choices` lists the values that each attribute may take."""
    attributes = {key: g.pick(*values) for key, values in choices.items()}
    return g.apply(name, [x], Tensor(to or x.kind), **attributes)


def along_axis(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x], x.like(), axis=g.axis(x))


def softmax(g: Graph, name: str, x: Tensor) -> Tensor:
    # Infinity over infinity has no value.
    g.keep_cases(x, lambda values: values != np.inf)
    return along_axis(g, name, x)


def binary(g: Graph, name: str, x: Tensor, to: str | None = None) -> Tensor:
    y = g.operand(x.like(g.broadcastable(x)))
    return g.apply(name, g.pick([x, y], [y, x]), Tensor(to or x.kind))


def divide(g: Graph, name: str, x: Tensor, **attributes: int) -> Tensor:
    y = g.operand(x.like(g.broadcastable(x)), least=0.5)
    if y.constant is not None and x.dtype.kind != "u":
        y.constant = np.asarray(y.constant * g.random.choice([-1, 1], y.shape), y.dtype)
    if x.dtype.kind == "i" and y.constant is not None and np.any(y.constant == -1):
        g.keep_cases(x, lambda values: values != np.iinfo(x.dtype).min)
    return g.apply(name, [x, y], x.like(), **attributes)


def power(g: Graph, name: str, x: Tensor) -> Tensor:
    if not x.is_float:
        g.keep_cases(x, lambda values: np.abs(values.astype(float)) < 1000)
    whole = g.constant(g.random.integers(0, 4, g.broadcastable(x)), g.pick(x.kind, INT64))
    fraction = g.constant(g.pick(0.5, -0.5, 1.7), x.kind)
    return g.apply(name, [x, g.pick(whole, fraction) if x.is_float else whole], x.like())


def shift(g: Graph, name: str, x: Tensor, direction: str) -> Tensor:
    counts = g.random.integers(0, g.pick(8, 10) * x.dtype.itemsize, g.broadcastable(x))
    return g.apply(name, [x, g.constant(counts, x.kind)], x.like(), direction=direction)


def clip(g: Graph, name: str, x: Tensor) -> Tensor:
    bounds = np.sort(g.filled(x.like((2,))).value("typical"))
    low, high = (g.constant(it, x.kind) for it in bounds)
    return g.apply(name, g.pick([x, low, high], [x, low], [x, None, high]), x.like())


def prelu(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x, g.filled(x.like(g.broadcastable(x)))], x.like())


def where(g: Graph, name: str, x: Tensor) -> Tensor:
    condition, chosen = g.input(Tensor(FLOAT if x.kind == BOOL else BOOL, x.shape)), x
    if x.kind == BOOL:
        condition, chosen = x, condition
    other = g.operand(chosen.like(g.broadcastable(x)))
    return g.apply(name, [condition, chosen, other], chosen.like())


def cast(g: Graph, name: str, x: Tensor, to: str) -> Tensor:
    result = Tensor(to)
    if x.is_float and result.dtype.kind in "iu":
        limits = np.iinfo(to)
        g.keep_cases(x, lambda values: (values >= limits.min) & (values < float(limits.max)))
    return g.apply(name, [x], result, to=type_code(result))


def quantisation(g: Graph, kind: str, scale: float, count: int | None = None) -> list[Tensor]:
    """A scale and a zero point, or `count` of each."""
    scales = g.constant(scale * g.random.uniform(0.5, 2, count), FLOAT)
    return [scales, g.filled(Tensor(kind, scales.shape))]


def linear(g: Graph, name: str, x: Tensor, to: str) -> Tensor:
    axis = g.axis(x)
    kind = x.kind if to == FLOAT else to
    # A power of two makes ties, which round to even.
    operands = quantisation(g, kind, 0.04, g.pick(None, None, x.shape[axis]))
    if not operands[0].shape and g.flag():
        operands[0] = g.constant(g.pick(1.0, 0.25), FLOAT)
    if kind == "int32":
        operands.pop()
    return g.apply(name, [x, *operands], Tensor(to), axis=axis)


def quantise_dynamically(g: Graph, name: str, x: Tensor) -> Tensor:
    g.keep_cases(x, np.isfinite)
    return g.apply_many(name, [x], [Tensor("uint8"), Tensor(FLOAT), Tensor("uint8")])[0]


def window(g: Graph, x: Tensor, dilates: bool = True) -> dict[str, object]:
    def each(*choices: int) -> list[int]:
        return [g.pick(*choices) for _ in x.shape[2:]]

    require(x.rank > 2)
    options: dict[str, object] = {"kernel_shape": each(2, 3), "strides": each(1, 1, 2)}
    if g.pick(True, False, False):
        return options | {"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    options["pads"] = each(0, 1) + each(0, 1)
    return options | ({"dilations": each(1, 1, 2)} if dilates else {})


def convolution(g: Graph, name: str, x: Tensor) -> Tensor:
    options = window(g, x)
    kernel = np.array(options["kernel_shape"]).tolist()
    groups = g.pick(1, 1, x.shape[1])
    channels, depth = groups * g.between(1, 3), x.shape[1] // groups
    is_transposed = name == "ConvTranspose"
    shape = (x.shape[1], channels // groups) if is_transposed else (channels, depth)
    result = x.like()
    if x.is_float:
        weights = g.weights((*shape, *kernel), depth * 6, x.kind)
        operands = [x, weights, g.weights((channels,), 1, x.kind)][: g.pick(2, 3)]
    else:
        weights = g.filled(x.like((*shape, *kernel)))
        operands, result = integer_product(g, name, x, weights, depth * 6)
        if name == "QLinearConv":
            operands.append(g.constant(g.random.integers(-9999, 9999, channels), "int32"))
    return g.apply(name, operands, result, group=groups, **options)


def integer_product(
    g: Graph, name: str, x: Tensor, y: Tensor, terms: int
) -> tuple[list[Tensor], Tensor]:
    """The operands and the result of a product of bytes."""
    left, right = quantisation(g, x.kind, 0.03), quantisation(g, y.kind, 0.01)
    if not name.startswith("QLinear"):
        return [x, y, left[1], right[1]], Tensor("int32")
    return [x, *left, y, *right, *quantisation(g, x.kind, 0.015 * terms)], x.like()


def matmul(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    shape = (*g.pick(x.shape[:-2], ()), x.shape[-1], g.between(1, 9))
    y = g.operand(x.like(shape))
    if name == "MatMul":
        return g.apply(name, [x, y], x.like())
    return g.apply(name, *integer_product(g, name, x, y, x.shape[-1]))


def gemm(g: Graph, name: str, x: Tensor) -> Tensor:
    left, right, width = g.pick(0, 1), g.pick(0, 1), g.between(1, 9)
    depth = x.shape[1 - left]
    weights = g.weights((depth, width)[:: -1 if right else 1], depth, x.kind)
    operands = [x, weights, g.weights(g.pick((width,), (1, width), ()), 1, x.kind)][: g.pick(2, 3)]
    factors = {"alpha": g.pick(1.0, 0.5), "beta": g.pick(1.0, -2.0)}
    return g.apply(name, operands, x.like(), transA=left, transB=right, **factors)


def recurrent(g: Graph, name: str, x: Tensor, gates: int) -> Tensor:
    direction, hidden = g.pick("forward", "reverse", "bidirectional"), g.between(2, 5)
    rows = (1 + (direction == "bidirectional"), gates * hidden)
    operands: list[Tensor | None] = [x]
    operands += [g.weights((*rows, it), it, FLOAT) for it in (x.shape[2], hidden)]
    operands.append(g.pick(None, g.weights((rows[0], 2 * rows[1]), 1, FLOAT)))
    operands += [None, g.pick(None, g.filled(x.like((rows[0], x.shape[1], hidden))))]
    options = {"direction": direction, "hidden_size": hidden}
    options |= {"linear_before_reset": g.pick(0, 1)} if name == "GRU" else {}
    return g.pick(*g.apply_many(name, operands, [x.like(), x.like()], **options))


def pool(g: Graph, name: str, x: Tensor, **choices: Sequence[object]) -> Tensor:
    options = window(g, x, dilates=name != "LpPool")
    options |= {key: g.pick(*values) for key, values in choices.items()}
    return g.apply(name, [x], x.like(), ceil_mode=g.pick(0, "pads" in options), **options)


def normalise(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank > 2 or name == "LayerNormalization")
    axis = g.axis(x)
    shape = x.shape[axis:] if name == "LayerNormalization" else x.shape[1:2]
    operands = [x, g.filled(x.like(shape)), g.filled(x.like(shape))]
    options: dict[str, object] = {"epsilon": g.pick(1e-5, 0.1)}
    if name == "BatchNormalization":
        operands += [g.filled(x.like(shape)), g.filled(x.like(shape), least=0.1)]
    elif name == "LayerNormalization":
        options["axis"] = axis
    return g.apply(name, operands, x.like(), **options)


def reduce(g: Graph, name: str, x: Tensor) -> Tensor:
    if not x.is_float and name not in ("ReduceMax", "ReduceMin"):
        g.keep_cases(x, lambda values: np.abs(values.astype(float)) < 1000)
    axes = ints(g, g.pick(g.axes(x), [g.axis(x)]))
    return g.apply(name, [x, axes], x.like(), keepdims=g.pick(0, 1))


def arg_extreme(g: Graph, name: str, x: Tensor) -> Tensor:
    options = {"axis": g.axis(x), "keepdims": g.pick(0, 1), "select_last_index": g.pick(0, 1)}
    return g.apply(name, [x], Tensor(INT64), **options)


def cumulative_sum(g: Graph, name: str, x: Tensor) -> Tensor:
    options = {"exclusive": g.pick(0, 1), "reverse": g.pick(0, 1)}
    return g.apply(name, [x, ints(g, g.axis(x))], x.like(), **options)


def top_k(g: Graph, name: str, x: Tensor) -> Tensor:
    axis = g.axis(x)
    operands, results = [x, ints(g, [g.between(1, x.shape[axis])])], [x.like(), Tensor(INT64)]
    return g.pick(*g.apply_many(name, operands, results, axis=axis, largest=g.pick(0, 1)))


def resize(g: Graph, name: str, x: Tensor, mode: str, coordinates: str) -> Tensor:
    sizes = ints(g, [*x.shape[:2], g.between(2, 12), g.between(2, 12)])
    scales = g.constant([1, 1, g.pick(2, 1.5, 0.6), g.pick(2, 3, 0.75)], FLOAT)
    options = {"mode": mode, "coordinate_transformation_mode": coordinates}
    if mode == "nearest":
        options["nearest_mode"] = g.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    return g.apply(name, g.pick([x, None, scales], [x, None, None, sizes]), x.like(), **options)


def grid_sample(g: Graph, name: str, x: Tensor, mode: str) -> Tensor:
    # Whether an infinity with no weight makes a NaN is an accident of the kernel.
    g.keep_cases(x, np.isfinite)
    points = g.random.uniform(-1.6, 1.6, (x.shape[0], 4, 5, 2))
    padding = g.pick("zeros", "zeros", "border", "reflection")
    options = {"mode": mode, "padding_mode": padding, "align_corners": g.pick(0, 1)}
    return g.apply(name, [x, g.constant(points, FLOAT)], x.like(), **options)


def reshape(g: Graph, name: str, x: Tensor) -> Tensor:
    shape = g.pick([-1, *x.shape[-1:]], [0, -1], [*x.shape[::-1]] or [1])
    return g.apply(name, [x, ints(g, shape)], x.like())


def transpose(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank > 1)
    return g.apply(name, [x], x.like(), perm=g.random.permutation(x.rank).tolist())


def squeeze(g: Graph, name: str, x: Tensor) -> Tensor:
    require(1 in x.shape)
    axis = x.shape.index(1) if name == "Squeeze" else g.axis(x)
    return g.apply(name, [x, ints(g, [axis])], x.like())


def concatenate(g: Graph, name: str, x: Tensor) -> Tensor:
    axis, shape = g.axis(x), list(x.shape)
    shape[axis] = g.between(1, 3)
    y = g.operand(x.like(tuple(shape)))
    return g.apply(name, g.pick([x, y], [y, x, x]), x.like(), axis=axis)


def split(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.pick(*g.apply_many(name, [x], [x.like(), x.like()], axis=g.axis(x), num_outputs=2))


def pad(g: Graph, name: str, x: Tensor, mode: str) -> Tensor:
    require(x.rank)
    most = [min(2, size - 1) * (axis >= x.rank - 2) for axis, size in enumerate(x.shape)]
    crops = mode == "constant" and g.flag()
    operands = [x, ints(g, [g.between(-it * crops, it) for it in most * 2]), g.filled(x.like())]
    return g.apply(name, operands[: g.pick(2, 3) if mode == "constant" else 2], x.like(), mode=mode)


def take_slice(g: Graph, name: str, x: Tensor) -> Tensor:
    axes = g.axes(x)
    forwards = [(1, 99, 1), (1, 2**62, 2), (0, -1, 1), (-3, 99, 1), (-99, 5, 3)]
    ranges = [g.pick(*forwards, (-1, 0, -1), (99, -99, -2)) for _ in axes]
    starts, ends, steps = (ints(g, it) for it in zip(*ranges, strict=True))
    return g.apply(name, [x, starts, ends, ints(g, axes), steps], x.like())


def gather(g: Graph, name: str, x: Tensor) -> Tensor:
    axis = g.axis(x)
    shape = g.pick((), (3,), (2, 2)) if name == "Gather" else x.shape
    indices = g.random.integers(g.pick(0, -x.shape[axis]), x.shape[axis], shape)
    return g.apply(name, [x, g.constant(indices, g.pick("int32", INT64))], x.like(), axis=axis)


def gather_nd(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    sizes = np.array(x.shape[: g.between(1, x.rank)])
    return g.apply(name, [x, ints(g, g.random.integers(-sizes, sizes, (5, len(sizes))))], x.like())


def scatter(g: Graph, name: str, x: Tensor) -> Tensor:
    """No two updates go to one place, which ONNX leaves open."""
    axis = g.axis(x) if name == "ScatterElements" else 0
    require(x.rank)
    order = g.random.permutation(x.shape[axis])[:2] - g.pick(0, x.shape[axis])
    shape = np.take(np.empty(x.shape), order, axis).shape
    options: dict[str, object] = {"reduction": g.pick("none", "none", "add", "mul", "max", "min")}
    indices = order[:, None]
    if name == "ScatterElements":
        indices = np.moveaxis(np.moveaxis(np.zeros(shape, int), axis, -1) + order, -1, axis)
        options["axis"] = axis
    return g.apply(name, [x, ints(g, indices), g.operand(x.like(shape))], x.like(), **options)


def tile(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank)
    return g.apply(name, [x, ints(g, [g.between(1, 2) for _ in x.shape])], x.like())


def expand(g: Graph, name: str, x: Tensor) -> Tensor:
    shape = [*g.pick([], [2]), *(2 if size == 1 else g.pick(1, size) for size in x.shape)] or [3]
    return g.apply(name, [x, ints(g, shape)], x.like())


def determinant(g: Graph, name: str, x: Tensor) -> Tensor:
    require(x.rank > 1 and x.shape[-1] == x.shape[-2])
    return g.apply(name, [x], x.like())


def triangle(g: Graph, name: str, x: Tensor) -> Tensor:
    return g.apply(name, [x, ints(g, g.between(-2, 2))], x.like(), upper=g.pick(0, 1))


Row = Operator
Exact = partial(Operator, exact=True)
# ONNX does not say where a NaN stands in their order.
Ordering = partial(Operator, exact=True, defines_nan=False)
CASTS = (*FLOATS, "int8", "uint8", "int16", "int32", "uint32", INT64, BOOL)
COORDINATES = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")

OPERATORS = [
    Exact("Abs", (*COMMON, "uint32"), unary),
    Exact("Neg", (FLOAT, "int8", "int32"), unary),
    Ordering("Sign", COMMON, unary),
    Exact("Relu", (FLOAT, "float64", "int8", "int32"), unary),
    *(Exact(name, FLOATS[:2], unary) for name in ("Ceil", "Floor", "Round")),
    *(Row(name, FLOATS, unary) for name in ("Exp", "Tanh", "Sigmoid", "Reciprocal", "Sin")),
    *(Row(name, FLOATS, unary, least=0.1) for name in ("Log", "Sqrt")),
    *(Row(name, [FLOAT], unary) for name in ("Cos", "Tan", "Asin", "Acos", "Atan", "Erf")),
    *(Row(name, [FLOAT], unary) for name in ("Sinh", "Cosh", "Asinh", "Acosh", "Atanh")),
    *(Row(name, [FLOAT], unary) for name in ("Softplus", "Softsign", "Mish", "HardSwish")),
    *(
        Row(name, [FLOAT], partial(unary, alpha=[0.2, 1.0, 1.5]))
        for name in ("Elu", "Celu", "Selu", "LeakyRelu", "ThresholdedRelu", "HardSigmoid")
    ),
    Row("Gelu", [FLOAT], partial(unary, approximate=["none", "tanh"])),
    Row("Shrink", [FLOAT], partial(unary, lambd=[0.5, 1.0], bias=[0.0, 0.3])),
    Row("PRelu", [FLOAT], prelu),
    Exact("Clip", (*COMMON, "uint32", "uint64"), clip),
    *(Exact(name, FLOATS[:2], partial(unary, to=BOOL)) for name in ("IsNaN", "IsInf")),
    *(Row(name, FLOATS, softmax) for name in ("Softmax", "LogSoftmax")),
    Ordering("Hardmax", [FLOAT], along_axis),
    *(Row(name, NUMBERS, binary) for name in ("Add", "Sub", "Mul")),
    *(Row(name, [FLOAT], binary) for name in ("Sum", "Mean")),
    *(Exact(name, (*COMMON, "uint32", "uint64"), binary) for name in ("Max", "Min")),
    Row("Div", NUMBERS, divide),
    Row("Mod", INTEGERS, divide),
    Exact("Mod.fmod", (*COMMON, "uint32"), partial(divide, fmod=1)),
    Row("Pow", (FLOAT, "float64", "int32", INT64), power, least=0.1),
    *(
        Exact(name, (*COMMON, "uint16", "uint32"), partial(binary, to=BOOL))
        for name in ("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")
    ),
    *(Row(name, [BOOL], binary) for name in ("And", "Or", "Xor")),
    Row("Not", [BOOL], unary),
    *(Row(f"Bitwise{it}", (*BYTES, "int32"), binary) for it in ("And", "Or", "Xor")),
    Row("BitwiseNot", (*BYTES, "int32"), unary),
    *(
        Row(f"BitShift.{it}", ("uint8", "uint32", "uint64"), partial(shift, direction=it.upper()))
        for it in ("left", "right")
    ),
    Exact("Where", (*MOVED, INT64, BOOL), where),
    *(
        Exact(f"Cast.{to}", [it for it in CASTS if it != to], partial(cast, to=to), least=0)
        for to in CASTS
    ),
    *(
        Exact(f"QuantizeLinear.{to}", [FLOAT], partial(linear, to=to), defines_nan=False)
        for to in (*BYTES, "int16", "uint16")
    ),
    Row("DequantizeLinear", (*BYTES, "int16", "uint16", "int32"), partial(linear, to=FLOAT)),
    Exact("DynamicQuantizeLinear", [FLOAT], quantise_dynamically),
    Row("Conv", (FLOAT, "float16"), convolution),
    Row("ConvTranspose", [FLOAT], convolution),
    *(Row(name, BYTES, convolution, rank=4) for name in ("ConvInteger", "QLinearConv")),
    Row("MatMul", (*FLOATS, "int32", "uint32", INT64), matmul),
    *(Row(name, BYTES, matmul) for name in ("MatMulInteger", "QLinearMatMul")),
    Row("Det", [FLOAT], determinant),
    *(
        Row(name, [FLOAT], partial(recurrent, gates=gates), rank=3)
        for name, gates in {"RNN": 1, "GRU": 3, "LSTM": 4}.items()
    ),
    Row("Gemm", FLOATS[:2], gemm, rank=2),
    Ordering("MaxPool", (FLOAT, *BYTES), pool),
    Row("AveragePool", [FLOAT], partial(pool, count_include_pad=[0, 1])),
    Row("LpPool", [FLOAT], partial(pool, p=[1, 2, 3])),
    Row("GlobalAveragePool", [FLOAT], unary, rank=4),
    Ordering("GlobalMaxPool", [FLOAT], unary, rank=4),
    *(Row(f"{it}Normalization", [FLOAT], normalise) for it in ("Batch", "Instance", "Layer")),
    Row("LpNormalization", [FLOAT], partial(unary, p=[1, 2], axis=[0, -1])),
    Row("LRN", [FLOAT], partial(unary, size=[3, 5], alpha=[0.3]), rank=4),
    *(
        Row(f"Reduce{it}", (FLOAT, "int32"), reduce)
        for it in ("Sum", "Mean", "Prod", "L1", "L2", "SumSquare")
    ),
    Row("ReduceLogSum", [FLOAT], reduce, least=0.1),
    Row("ReduceLogSumExp", [FLOAT], reduce),
    *(Ordering(name, COMMON, reduce) for name in ("ReduceMax", "ReduceMin")),
    *(Ordering(name, COMMON[:4], arg_extreme) for name in ("ArgMax", "ArgMin")),
    Row("CumSum", (FLOAT, "int32", INT64), cumulative_sum),
    Ordering("TopK", (FLOAT, "int32"), top_k),
    # The places of pixels are rounded too.
    *(
        Row(f"Resize.{mode}.{it}", kinds, partial(resize, mode=mode, coordinates=it), 4, ulps=16)
        for mode, kinds in {"nearest": MOVED, "linear": [FLOAT], "cubic": [FLOAT]}.items()
        for it in COORDINATES
    ),
    *(
        Row(f"GridSample.{it}", [FLOAT], partial(grid_sample, mode=it), rank=4)
        for it in ("linear", "nearest")
    ),
    Exact("Reshape", MOVED, reshape),
    Exact("Flatten", MOVED, along_axis),
    Exact("Transpose", (*MOVED, BOOL), transpose),
    *(Exact(name, MOVED, squeeze) for name in ("Squeeze", "Unsqueeze")),
    Exact("Concat", (*MOVED, INT64, BOOL), concatenate),
    Exact("Split", MOVED, split),
    *(
        Exact(f"Pad.{it}", (*MOVED, "int8"), partial(pad, mode=it))
        for it in ("constant", "reflect", "edge", "wrap")
    ),
    Exact("Slice", (*MOVED, INT64), take_slice),
    *(Exact(name, MOVED, gather) for name in ("Gather", "GatherElements")),
    Exact("GatherND", MOVED, gather_nd),
    *(
        Row(name, (*MOVED, "int32"), scatter, defines_nan=False)
        for name in ("ScatterElements", "ScatterND")
    ),
    Exact("Tile", MOVED, tile),
    Exact("Expand", MOVED, expand),
    Exact("Trilu", (FLOAT, INT64), triangle),
    Exact("DepthToSpace", MOVED, partial(unary, blocksize=[2], mode=["DCR", "CRD"]), rank=4),
    Exact("SpaceToDepth", [FLOAT], partial(unary, blocksize=[2]), rank=4),
]
