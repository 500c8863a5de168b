"""Operators that run other subgraphs, and the variables that subgraphs share."""

from collections.abc import Sequence

import numpy as np

from .. import control_flow
from ..lowering import Node, lowers
from ..tensors import Value

# A handle is no tensor. Its name is the variable's, and it exists only while importing.
HANDLE = np.dtype(object)


@lowers("VAR_HANDLE")
def handle(node: Node) -> Value:
    return Value((), HANDLE, repr((node.options.container, node.options.name)))


def variable(node: Node) -> str:
    if node[0].dtype != HANDLE:
        raise TypeError("its first input is no variable")
    return node[0].name


@lowers("READ_VARIABLE")
def read_variable(node: Node) -> Value:
    result = node.operator.outputs[0]
    like = Value(result.shape, result.dtype, quantisation=result.quantisation)
    return node.importer.state.load(variable(node), like)


@lowers("ASSIGN_VARIABLE")
def assign_variable(node: Node) -> list[Value]:
    node.importer.state.store(variable(node), node[1])
    return []


@lowers("CALL_ONCE")
def call_once(node: Node) -> list[Value]:
    """`Importer.initialise` has run it."""
    return []


@lowers("IF")
def branch(node: Node) -> list[Value]:
    importer, (condition, *arguments) = node.importer, node.inputs
    then, otherwise = map(importer.graph, (node.options.then_graph, node.options.else_graph))
    return control_flow.branch(
        condition,
        lambda _: importer.call(then, arguments),
        lambda _: importer.call(otherwise, arguments),
    )


@lowers("WHILE")
def loop(node: Node) -> list[Value]:
    importer, start = node.importer, node.inputs
    condition, body = map(importer.graph, (node.options.condition_graph, node.options.body_graph))
    # What the body only passes on is not carried, so weights and shapes stay constants.
    passed = zip(body.inputs, body.outputs, start, strict=True)
    carried = [at for at, (a, b, it) in enumerate(passed) if a is not b and it.dtype != HANDLE]

    def merged(values: Sequence[Value]) -> list[Value]:
        changed = dict(zip(carried, values, strict=True))
        return [changed.get(at, it) for at, it in enumerate(start)]

    def step(values: Sequence[Value]) -> list[Value]:
        results = importer.call(body, merged(values))
        return [results[at] for at in carried]

    first = [start[at] for at in carried]
    return merged(
        control_flow.loop_while(first, lambda it: importer.call(condition, merged(it)), step)
    )
