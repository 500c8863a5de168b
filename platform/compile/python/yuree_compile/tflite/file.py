"""A TensorFlow Lite file's graphs, tensors and operators."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..model import Refusal
from . import schema
from .flatbuffer import Table
from .scalars import Array
from .tensors import Quantisation, Shape

NUMBERS = {"bool", "complex64", "float16", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    type: str
    shape: Shape
    is_dynamic: bool
    is_variable: bool
    quantisation: Quantisation | None
    data: Array
    """Its bytes, if it is a constant."""
    is_encoded: bool
    """Sparse, quantised by blocks, or in another file."""

    @property
    def dtype(self) -> np.dtype[Any]:
        name = "int8" if self.type == "int4" and self.data.size else self.type
        if name not in NUMBERS:
            raise Refusal(f"the tensor `{self.name}` holds {self.type}, which is not supported")
        return np.dtype(name)

    def contents(self) -> Array:
        if self.is_encoded:
            raise Refusal(f"the tensor `{self.name}` is sparse, external or quantised by blocks")
        data, count = self.data, math.prod(self.shape)
        if self.type == "int4":
            # The low half of each byte comes first.
            data = np.stack([data << 4, data], -1).view(np.int8).ravel() >> 4
        if data.size < count * self.dtype.itemsize:
            raise Refusal(f"the tensor `{self.name}` is compressed or cut short")
        return np.frombuffer(data, self.dtype, count).reshape(self.shape)


@dataclass(frozen=True)
class Operator:
    name: str
    """That of a builtin one, or `NAME (custom)`."""
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    options: SimpleNamespace


@dataclass(frozen=True)
class Graph:
    inputs: list[Tensor]
    outputs: list[Tensor]
    operators: list[Operator]


@dataclass(frozen=True)
class File:
    graphs: list[Graph]
    entries: list[Graph]
    """That of each signature, or else the first."""


def read(contents: bytes) -> File:
    root = Table.root(contents)
    names = [operator_name(it) for it in root.tables(1)]
    buffers = [buffer(it) for it in root.tables(4)]
    graphs = [graph(it, names, buffers) for it in root.tables(2)]
    return File(graphs, [graphs[it.number(4, "I")] for it in root.tables(7)] or graphs[:1])


def operator_name(table: Table) -> str:
    # Codes past 127 have a field of their own.
    code = max(table.number(0, "B"), table.number(3, "i"))
    name = schema.OPERATORS[code] if code < len(schema.OPERATORS) else f"the operator {code}"
    return f"{table.text(1)} (custom)" if name == "CUSTOM" else name


def buffer(table: Table) -> Array:
    # A file of more than 2 GiB keeps its data after the FlatBuffer.
    offset, size = table.number(1, "Q"), table.number(2, "Q")
    return np.frombuffer(table.file, "B", size, offset) if offset > 1 else table.numbers(0, "B")


def graph(table: Table, names: list[str], buffers: list[Array]) -> Graph:
    tensors = [tensor(it, buffers) for it in table.tables(0)]

    def listed(table: Table, field: int) -> list[Tensor]:
        return [tensors[it] for it in table.numbers(field, "I")]

    def operator(table: Table) -> Operator:
        name = names[table.number(0, "I")]
        inputs = [tensors[it] if it >= 0 else None for it in table.numbers(1, "i")]
        return Operator(name, inputs, listed(table, 2), options(name, table.table(4)))

    return Graph(listed(table, 1), listed(table, 2), [operator(it) for it in table.tables(3)])


def tensor(table: Table, buffers: list[Array]) -> Tensor:
    code, index, steps = table.number(1, "B"), table.number(2, "I"), table.table(4)
    has_details = steps is not None and steps.number(4, "B") != 0
    return Tensor(
        name=table.text(3),
        type=schema.TYPES[code] if code < len(schema.TYPES) else f"the type {code}",
        shape=tuple(table.numbers(0, "i").tolist()),
        is_dynamic=-1 in table.numbers(7, "i"),
        is_variable=table.number(5, "?", False),
        quantisation=quantisation(steps) if steps else None,
        data=buffers[index] if index else np.empty(0, "B"),
        is_encoded=has_details or bool(table.table(6) or table.number(10, "I")),
    )


def quantisation(table: Table) -> Quantisation | None:
    scales, zero_points = table.numbers(2, "f"), table.numbers(3, "q")
    if not scales.size:
        return None
    return Quantisation(scales, np.resize(zero_points, scales.shape), table.number(6, "i"))


def options(operator: str, table: Table | None) -> SimpleNamespace:
    found: dict[str, object] = {}
    for field, layout in enumerate(schema.OPTIONS.get(operator, "").split()):
        name, code, default, *_ = f"{layout}:0".split(":")
        if code == "s":
            found[name] = table.text(field) if table else ""
        elif code.startswith("["):
            found[name] = table.numbers(field, code[1:]).tolist() if table else []
        else:
            found[name] = table.number(field, code, int(default)) if table else int(default)
    return SimpleNamespace(**found)
