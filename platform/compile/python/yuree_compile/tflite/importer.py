"""Walks a model's graphs, and has each operator lowered in turn."""

import importlib
import pkgutil
import struct
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..model import Function, Model, Refusal
from . import file, operators, text
from .file import File, Graph, Operator, Tensor
from .lowering import LOWERINGS, Node
from .state import State
from .tensors import Value, constant

for each in pkgutil.iter_modules(operators.__path__):
    importlib.import_module(f"{operators.__name__}.{each.name}")

# What a lowering raises for operands or options that make no sense.
MISFITS = (ArithmeticError, LookupError, TypeError, ValueError)


def to_mlir(contents: bytes, model: Model) -> str:
    try:
        parsed = file.read(contents)
    except (struct.error, *MISFITS):
        raise Refusal("the file is damaged or cut short: export or download it again") from None
    names = {it.name for graph in parsed.graphs for it in graph.operators}
    if missing := sorted(names - LOWERINGS.keys()):
        verb = "is not supported: export the model without it"
        if len(missing) > 1:
            verb = "are not supported: export the model without them"
        raise Refusal(f"{', '.join(missing)} {verb}")
    importer = Importer(parsed, traps=model.drivers == ["vmla"])
    with text.module() as lines, np.errstate(all="ignore"):
        importer.initialise()
        with text.block() as functions:
            for function, graph in zip(model.functions, parsed.entries, strict=True):
                importer.export(function, graph)
            importer.state.export_reset()
        # The compiler needs each global ahead of its uses.
        importer.state.declare()
        text.write(*functions)
    return "\n".join(lines) + "\n"


class Blamed(Refusal):
    """Its message names the operator already."""


class Importer:
    def __init__(self, parsed: File, traps: bool) -> None:
        self.file = parsed
        # Whether a read outside a buffer is an error, and so safe, on every driver of the module.
        self.traps = traps
        # The compiler cannot see that a value outlives an update in another block.
        names = {it.name for graph in parsed.graphs for it in graph.operators}
        self.state = State(is_in_place=not names & {"IF", "WHILE"})
        self.callers: list[Graph] = []

    def initialise(self) -> None:
        """Runs the graphs that give variables their first values, whichever function calls them."""
        calls = (it for graph in self.file.graphs for it in graph.operators)
        self.state.is_initialising = True
        for index in dict.fromkeys(it.options.graph for it in calls if it.name == "CALL_ONCE"):
            with text.block():
                self.call(self.graph(index), [])
        self.state.is_initialising = False

    def export(self, function: Function, graph: Graph) -> None:
        ports = zip(function.inputs, graph.inputs, strict=True)
        inputs = [
            Value(tuple(map(int, it.dims)), tensor.dtype, text.fresh()) for it, tensor in ports
        ]
        with text.block() as body:
            results = self.call(graph, inputs)
            types = text.commas(it.type for it in results)
            names = text.commas(it.use() for it in results)
            text.write(f"util.return {names} : {types}" if results else "util.return")
        arguments = text.commas(f"{it.name}: {it.type}" for it in inputs)
        header = f"util.func public {text.symbol(function.name)}({arguments}) -> ({types}) {{"
        text.write(header, *body, "}")

    def graph(self, index: int) -> Graph:
        if not 0 <= index < len(self.file.graphs):
            raise Refusal(f"there is no subgraph {index}")
        return self.file.graphs[index]

    def call(self, graph: Graph, arguments: Sequence[Value]) -> list[Value]:
        """Writes the graph's operations in line."""
        if any(it is graph for it in self.callers):
            raise Refusal("a subgraph calls itself")
        if len(arguments) != len(graph.inputs):
            raise Refusal(f"a subgraph takes {len(graph.inputs)} inputs, not {len(arguments)}")
        self.callers.append(graph)
        values = dict(map(described, graph.inputs, arguments))
        for number, operator in enumerate(graph.operators):
            label = f"{operator.name} (operator {number})"
            try:
                with text.block() as lines:
                    values.update(self.lower(operator, values))
            except Blamed:
                raise
            except (Refusal, *MISFITS) as error:
                raise Blamed(f"{label}: {error}\nexport the model without it") from error
            # The compiler's errors give a line, which thus names the operator.
            text.write(*(it if " // " in it[-80:] else f"{it} // {label}" for it in lines))
        self.callers.pop()
        return [value_of(it, values) for it in graph.outputs]

    def lower(self, operator: Operator, values: dict[Tensor, Value]) -> dict[Tensor, Value]:
        inputs = [value_of(it, values) if it else None for it in operator.inputs]
        results = LOWERINGS[operator.name](Node(operator, inputs, self))
        results = [results] if isinstance(results, Value) else results
        if len(results) != len(operator.outputs):
            raise ValueError(f"it has {len(results)} results, not {len(operator.outputs)}")
        return dict(map(described, operator.outputs, results))


def described(tensor: Tensor, value: Value) -> tuple[Tensor, Value]:
    """The file's shapes are those of one size of input, so only its types are checked."""
    if tensor.type != "resource" and value.dtype != tensor.dtype:
        raise Refusal(f"the tensor `{tensor.name}` holds {tensor.dtype}, but gets {value.dtype}")
    return tensor, replace(value, quantisation=tensor.quantisation)


def value_of(tensor: Tensor, values: dict[Tensor, Value]) -> Value:
    if tensor in values:
        return values[tensor]
    if tensor.is_variable:
        # Only its operator knows how it is laid out, and loads it.
        return Value(tensor.shape, tensor.dtype, quantisation=tensor.quantisation)
    if not (tensor.data.size or tensor.is_encoded or 0 in tensor.shape):
        raise Refusal(f"nothing computes the tensor `{tensor.name}`")
    return described(tensor, constant(tensor.contents()))[1]
