"""TensorFlow Lite models that are run whole: those with state, subgraphs or folded shapes.

A row's name lists the operators that it is there for, and each model has all of them.
"""

from functools import partial

import numpy as np

from .graph import Node, Operator
from .tensors import BOOL, FLOAT, Shape, Tensor
from .tflite_file import Subgraph, type_code
from .tflite_graph import TfliteGraph as Graph
from .tflite_operators import INT8, INT16, INT32, SIGNED, activation, ints, rescaled


def state(kind: str, shape: Shape, scale: float, zero_point: int = 0) -> Tensor:
    scales = [] if kind == FLOAT else [float(np.float32(scale))]
    return Tensor(kind, shape, scales, zero_point if kind == INT8 else 0, is_state=True)


def weights(g: Graph, x: Tensor, shape: Shape, kind: str = INT8, most: int = 127) -> Tensor:
    if x.is_float:
        return g.weights(shape, shape[-1], FLOAT)
    tensor = g.constant(g.random.integers(-most, most + 1, shape), kind)
    tensor.scales = [float(np.float32(g.random.uniform(1, 3) * shape[-1] ** -0.5 / most))]
    return tensor


def bias(g: Graph, x: Tensor, of: Tensor, count: int) -> Tensor:
    if x.is_float:
        return g.weights((count,), 1, FLOAT)
    scale = float(np.float32(x.scale) * np.float32(of.scale))
    kind = "qint64" if (x.kind, of.kind) == (INT16, INT8) else "qint32"
    tensor = g.constant(g.random.normal(0, 0.3 / scale, count), kind)
    tensor.scales = [scale]
    return tensor


def lstm(g: Graph, name: str, x: Tensor, steps: int | None = None) -> Tensor:
    is_time_major, batch, units = g.flag(), g.between(1, 3), g.between(3, 20)
    steps = steps or g.between(2, 6)
    x.shape = (*((steps, batch) if is_time_major else (batch, steps)), g.between(3, 20))
    unit = 1 / np.iinfo(x.dtype).max if x.is_quantised else 1
    hidden = state(x.kind, (batch, units), unit, g.between(-9, 9))
    cell = state(FLOAT if x.is_float else INT16, (batch, units), 2.0 ** g.between(-14, -10))
    inputs = [weights(g, x, (units, x.shape[2])) for _ in range(4)]
    recurrent = [weights(g, x, (units, units)) for _ in range(4)]
    biases = [bias(g, x, it, units) for it in inputs]
    return g.add(
        name,
        [x, *inputs, *recurrent, *[None] * 3, *biases, None, None, hidden, cell, *[None] * 4],
        hidden.like((*x.shape[:2], units)),
        table="UnidirectionalSequenceLSTM",
        fusedActivationFunction=4,
        cellClip=g.pick(0.0, 0.7, 10.0),
        timeMajor=is_time_major,
    )


def svdf(g: Graph, name: str, x: Tensor, state_kind: str = INT16) -> Tensor:
    batch, rank, units, memory = g.between(1, 2), g.between(1, 3), g.between(2, 9), g.between(2, 9)
    x.shape = (batch, g.between(3, 30))
    kind, most = FLOAT if x.is_float else state_kind, 127 if state_kind == INT8 else 2000
    past = state(kind, (batch, memory * rank * units), 12 / most, g.between(-30, 30))
    features = weights(g, x, (rank * units, x.shape[1]))
    times = weights(g, x, (rank * units, memory), kind, most)
    operands = [x, features, times, bias(g, past, times, units), past]
    if x.is_quantised:
        operands[3].kind, operands[3].constant = "qint32", operands[3].value("").astype(np.int32)
    result = rescaled(g, x, shape=(batch, units))
    return g.add(name, operands, result, table="SVDF", rank=rank, **activation(g, x))


def handle(nodes: list[Node], name: str) -> Tensor:
    resource = Tensor(INT32, stored_as="RESOURCE")
    nodes.append(Node("VAR_HANDLE", [], [resource], {"table": "VarHandle", "sharedName": name}))
    return resource


def variable(g: Graph, first: Tensor) -> tuple[Tensor, Tensor]:
    """Its handle and its value. `first` is made a constant, and an initialiser assigns it."""
    setup: list[Node] = []
    setup.append(Node("ASSIGN_VARIABLE", [handle(setup, "kept"), g.filled(first)], [], {}))
    g.add("CALL_ONCE", [], table="CallOnce", initSubgraphIndex=Subgraph(setup, [], []))
    resource = handle(g.nodes, "kept")
    return resource, g.add("READ_VARIABLE", [resource], first.like(first.shape))


def ring(g: Graph, name: str, x: Tensor) -> Tensor:
    """The input joins a window along any axis, which then loses its oldest part."""
    axis, kept = g.axis(x) % x.rank, g.between(1, 9)

    def of_length(length: int) -> Tensor:
        return x.like((*x.shape[:axis], length, *x.shape[axis + 1 :]))

    x.shape = of_length(g.between(1, 3)).shape
    resource, past = variable(g, of_length(kept))
    window = of_length(kept + x.shape[axis])
    g.add("CONCATENATION", [past, x], window, table="Concatenation", axis=axis)
    starts = ints(g, [x.shape[axis] * (it == axis) for it in range(x.rank)])
    g.add(
        "ASSIGN_VARIABLE",
        [resource, g.add("SLICE", [window, starts, ints(g, past.shape)], of_length(kept))],
    )
    return window


def feedback(g: Graph, name: str, x: Tensor) -> Tensor:
    """Each new element reads other old ones, and the old value is used after the assignment."""
    x.shape = (g.between(2, 70),) * 2
    resource, past = variable(g, x.like(x.shape))
    turned = g.add("TRANSPOSE", [past, ints(g, [1, 0])], x.like(x.shape))
    g.add("ASSIGN_VARIABLE", [resource, g.add("SUB", [x, turned], x.like(x.shape), table="Sub")])
    return g.add("MAXIMUM", [past, x], x.like(x.shape)) if x.kind == INT8 else past


def binary_graph(name: str, x: Tensor) -> Subgraph:
    a, b, result = (x.like(x.shape) for _ in range(3))
    return Subgraph([Node(name, [a, b], [result], {})], [a, b], [result])


def branch(g: Graph, name: str, x: Tensor) -> Tensor:
    operands = [g.input(Tensor(BOOL, (1,))), x, g.operand(x.like(x.shape))]
    graphs = binary_graph("MAXIMUM", x), binary_graph("MINIMUM", x)
    options = dict(zip(("thenSubgraphIndex", "elseSubgraphIndex"), graphs, strict=True))
    return g.add(name, operands, x.like(x.shape), table="If", **options)


def guarded(g: Graph, name: str, x: Tensor) -> Tensor:
    """Only one branch assigns the variable, which is read both before and after."""
    resource, before = variable(g, x.like(x.shape))
    new, skipped, steps = x.like(x.shape), x.like(x.shape), list[Node]()
    steps.append(Node("ASSIGN_VARIABLE", [handle(steps, "kept"), new], [], {}))
    then, otherwise = binary_graph("MAXIMUM", x), binary_graph("MINIMUM", x)
    then.inputs = [new, *then.inputs]
    then.nodes, otherwise.inputs = [*steps, *then.nodes], [skipped, *otherwise.inputs]
    options = {"table": "If", "thenSubgraphIndex": then, "elseSubgraphIndex": otherwise}
    chosen = g.add("IF", [g.input(Tensor(BOOL, (1,))), x, x, before], x.like(x.shape), **options)
    parts = [before, chosen, g.add("READ_VARIABLE", [resource], x.like(x.shape))]
    return g.add("PACK", parts, x.like((3, *x.shape)), table="Pack", valuesCount=3)


def loop(g: Graph, name: str, x: Tensor) -> Tensor:
    """From a row that an input picks, adds up the rows of `x` that follow."""
    x.shape = (g.between(3, 6), g.between(2, 9))

    def carried() -> list[Tensor]:
        return [Tensor(INT32, (1,)), x.like((1, x.shape[1])), x.like(x.shape)]

    tested, more = carried(), Tensor(BOOL, (1,))
    test = Node("LESS", [tested[0], ints(g, [x.shape[0]])], [more], {})
    (count, total, rows), (following, grown, _), row = carried(), carried(), carried()[1]
    corner = Tensor(INT32, (2,))
    steps = [
        Node("CONCATENATION", [count, ints(g, [0])], [corner], {"table": "Concatenation"}),
        Node("SLICE", [rows, corner, ints(g, row.shape)], [row], {}),
        Node("ADD", [total, row], [grown], {"table": "Add"}),
        Node("ADD", [count, ints(g, [1])], [following], {"table": "Add"}),
    ]
    first = g.add("MAXIMUM", [g.input(Tensor(INT32, (1,))), ints(g, [0])], Tensor(INT32, (1,)))
    results = carried()
    g.add(
        name,
        [first, g.input(carried()[1]), x],
        *results,
        table="While",
        condSubgraphIndex=Subgraph([test], tested, [more]),
        bodySubgraphIndex=Subgraph(steps, [count, total, rows], [following, grown, rows]),
    )
    return results[1]


def computed_shape(g: Graph, name: str, x: Tensor) -> Tensor:
    """As Keras flattens under a dynamic batch, and then a broadcast to a shape of two."""
    shape = Tensor(INT32, (x.rank,))
    g.add("SHAPE", [x], shape, table="Shape", outType=type_code(shape))
    bounds = [ints(g, [it]) for it in (0, 1, 1)]
    batch = g.add(
        "STRIDED_SLICE", [shape, *bounds], Tensor(INT32), table="StridedSlice", shrinkAxisMask=1
    )
    sizes = g.add(
        "PACK",
        [batch, ints(g, x.size // x.shape[0])],
        Tensor(INT32, (2,)),
        table="Pack",
        valuesCount=2,
    )
    flat = g.add("RESHAPE", [x, sizes], x.like((x.shape[0], x.size // x.shape[0])))
    joint = g.add("BROADCAST_ARGS", [sizes, ints(g, [2, 1, 1])], Tensor(INT32, (3,)))
    g.prefers_micro = False
    return g.add("BROADCAST_TO", [flat, joint], x.like((2, *flat.shape)))


def narrow_weights(g: Graph, name: str, x: Tensor, kind: str, units: int) -> Tensor:
    """A float layer whose weights are stored as `kind`. The importer treats large ones apart."""
    x.shape, g.prefers_micro = (g.between(1, 3), 130), False
    shape = (units, x.shape[1])
    if kind == INT8:
        # LiteRT rounds the input to bytes too.
        matrix, g.slack = weights(g, Tensor(INT8), shape), 0.03
    else:
        halves = g.weights(shape, shape[1], kind)
        halves.value("").flat[:4] = [6e-8, -3e-5, -0.0, 100]
        matrix = g.add("DEQUANTIZE", [halves], Tensor(FLOAT, shape))
    operands = [x, matrix, g.weights((units,), 1, FLOAT)]
    return g.add("FULLY_CONNECTED", operands, x.like((x.shape[0], units)), table="FullyConnected")


def spectrum(g: Graph, name: str, x: Tensor) -> Tensor:
    lengths, g.prefers_micro, g.slack = (g.pick(2, 8), g.pick(4, 16)), False, 1e-6
    bins = Tensor("complex64", (*x.shape[:-2], lengths[0], lengths[1] // 2 + 1))
    g.add("RFFT2D", [x, ints(g, lengths)], bins)
    parts = [g.add(it, [bins], x.like(bins.shape)) for it in ("REAL", "IMAG", "COMPLEX_ABS")]
    return g.add("PACK", parts, x.like((3, *bins.shape)), table="Pack", valuesCount=3)


def counting(g: Graph, name: str, x: Tensor) -> Tensor:
    g.prefers_micro = False
    rank, count = g.add("RANK", [x], Tensor(INT32)), x.shape[-1]
    numbers = g.add(
        "RANGE", [rank, ints(g, x.rank + 2 * count), ints(g, 2)], Tensor(INT32, (count,))
    )
    return g.add("ADD", [x, numbers], x.like(x.shape), table="Add")


Whole = partial(Operator, is_whole=True)
VARIABLES = "VAR_HANDLE+READ_VARIABLE+ASSIGN_VARIABLE+CALL_ONCE"

OPERATORS = [
    Whole("UNIDIRECTIONAL_SEQUENCE_LSTM", SIGNED, lstm),
    Whole("UNIDIRECTIONAL_SEQUENCE_LSTM.step", SIGNED, partial(lstm, steps=1)),
    Whole("SVDF", (FLOAT, INT8), svdf),
    Whole("SVDF.bytes", [INT8], partial(svdf, state_kind=INT8)),
    Whole(f"{VARIABLES}.ring", (*SIGNED, INT32), ring, rank=3),
    Whole(f"{VARIABLES}.feedback", SIGNED, feedback),
    Whole("IF", (*SIGNED, INT32), branch),
    Whole("IF.variable", (FLOAT, INT8), guarded, rank=2),
    Whole("WHILE", (*SIGNED, INT32), loop),
    Whole("SHAPE+BROADCAST_ARGS", SIGNED, computed_shape),
    Whole("RANK+RANGE", [INT32], counting),
    Whole("RFFT2D+REAL+IMAG+COMPLEX_ABS", [FLOAT], spectrum, rank=3),
    *(
        Whole(
            f"FULLY_CONNECTED.{kind}.{units}",
            [FLOAT],
            partial(narrow_weights, kind=kind, units=units),
        )
        for kind in ("float16", INT8)
        for units in (9, 130)
    ),
]
