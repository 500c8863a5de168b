"""Which models a sweep has: each operator alone in each kind, and then chains of two or three."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from prepare.plan import Call

from . import onnx_operators, rounding, tflite_operators, tflite_wholes
from .graph import Graph, Operator, require
from .onnx_graph import OnnxGraph
from .tensors import FLOAT, Random, Shape, Tensor
from .tflite_graph import TfliteGraph

FORMATS: dict[str, tuple[type[Graph], Sequence[Operator]]] = {
    "tflite": (TfliteGraph, [*tflite_operators.OPERATORS, *tflite_wholes.OPERATORS]),
    "onnx": (OnnxGraph, onnx_operators.OPERATORS),
}
# Where chains start, in turn. Narrow integers have the most to go wrong in fusion.
CHAIN_STARTS = [
    *(("tflite", kind) for kind in (FLOAT, "qint8", "qint8", "quint8", "qint16")),
    *(("onnx", kind) for kind in (FLOAT, FLOAT, "uint8", "int8", "int32")),
]


@dataclass(frozen=True)
class Recipe:
    name: str
    format: str
    kind: str
    # A chain has none, and draws its own.
    operator: str | None = None


@dataclass
class Model:
    name: str
    file: bytes
    cases: dict[str, list[Call]]


def recipes() -> Iterator[Recipe]:
    """There is no last one."""
    for name, (_, operators) in FORMATS.items():
        for operator in operators:
            for kind in operator.kinds:
                yield Recipe(f"{name}-{kind}-{operator.name}", name, kind, operator.name)
    for number, (name, kind) in enumerate(itertools.cycle(CHAIN_STARTS)):
        yield Recipe(f"chain{number:04}-{name}-{kind}", name, kind)


def draw(recipe: Recipe, seed: int, attempt: int) -> Model:
    """Raises `Unfit` if this attempt makes no model."""
    random = np.random.default_rng([seed, zlib.crc32(recipe.name.encode()), attempt])
    graph_type, operators = FORMATS[recipe.format]
    if recipe.operator:
        chain = [next(it for it in operators if it.name == recipe.operator)]
    else:
        chain = [choose(random, operators, recipe.kind)]
    length = 1 if recipe.operator else random.integers(2, 4)

    graph = graph_type(random, chain[0])
    x = graph.tensor(recipe.kind, shape(random, chain[0].rank), reach=graph.pick(4, 4, 1, 16))
    graph.input(x, chain[0].least)
    for position in range(length):
        if position:
            chain.append(choose(random, operators, x.kind))
        graph.operator = operator = chain[-1]
        require(operator.rank in (None, x.rank))
        if operator.least is not None and x.is_quantised:
            graph.keep_cases(x, np.vectorize(x.zero_point.__lt__))
        x = operator.build(graph, operator.name.partition(".")[0], x)

    names = [] if recipe.operator else [it.name for it in chain]
    file = graph.serialise(graph.nodes, graph.inputs, [x])
    found = graph.series(file) if graph.operator.is_whole else cases(graph, x)
    return Model("-".join([recipe.name, *names]), file, found)


def choose(random: Random, operators: Sequence[Operator], kind: str) -> Operator:
    """By lot, in such a way that a new row in the table changes few chains."""
    lot = int(random.integers(2**32))
    suitable = [it for it in operators if kind in it.kinds and not it.is_whole]
    require(suitable)
    return min(suitable, key=lambda it: hash((lot, zlib.crc32(it.name.encode()))))


def shape(random: Random, rank: int | None) -> Shape:
    # The long rows are for sums that overflow.
    limits = [(8, 40), (4, 900), (3, 8, 12), *[(2, 8, 8, 8)] * 4]
    limits = [it for it in limits if rank in (None, len(it))]
    largest = limits[random.integers(len(limits))]
    return tuple(int(random.integers((size + 2) // 3, size + 1)) for size in largest)


def cases(graph: Graph, result: Tensor) -> dict[str, list[Call]]:
    found: dict[str, list[Call]] = {}
    for case in graph.cases:
        inputs = [it.value(case) for it in graph.inputs]
        is_new = case in ("typical", "edges") or any(it.is_float for it in graph.inputs)
        if is_new and (tolerance := rounding.tolerance(result, case)):
            found[case] = [Call("main", inputs, [result.value(case)], *tolerance)]
    require("typical" in found, "rounding leaves the answer open")
    varies = any(len(np.unique(result.value(case))) > 1 for case in found)
    require(varies, "a constant result would prove little")
    return found
