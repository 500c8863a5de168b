"""Writes drawn nodes as a TensorFlow Lite file."""

from collections.abc import Sequence
from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from .graph import Node
from .tensors import Tensor

LEAST_VERSIONS = {"BROADCAST_TO": 2}


@dataclass(eq=False)
class Subgraph:
    """One that is a node's option stands for its index."""

    nodes: Sequence[Node]
    inputs: Sequence[Tensor]
    results: Sequence[Tensor]


def write(main: Subgraph) -> bytes:
    """A node's option `table` names its options in the schema, such as `Conv2D`."""
    subgraphs, codes, buffers, tables = [main], list[object](), [schema.BufferT()], []
    for each in subgraphs:
        used = [it for node in each.nodes for it in (*node.operands, *node.results) if it]
        tensors = dict.fromkeys([*each.inputs, *used, *each.results])
        numbers = {tensor: index for index, tensor in enumerate(tensors)}
        table = schema.SubGraphT(
            tensors=[describe(tensor, index, buffers) for tensor, index in numbers.items()],
            inputs=[numbers[it] for it in each.inputs],
            outputs=[numbers[it] for it in each.results],
            operators=[operator(node, codes, numbers, subgraphs) for node in each.nodes],
            name="main",
        )
        tables.append(table)
    builder = flatbuffers.Builder()
    builder.Finish(schema.ModelT(3, codes, tables, buffers=buffers).Pack(builder), b"TFL3")
    return bytes(builder.Output())


def type_code(tensor: Tensor) -> int:
    return int(getattr(schema.TensorType, tensor.stored_as or tensor.dtype.name.upper()))


def describe(tensor: Tensor, index: int, buffers: list[object]) -> object:
    table = schema.TensorT(list(tensor.shape), type_code(tensor), name=f"t{index}", hasRank=True)
    table.isVariable = tensor.is_state
    if tensor.constant is not None:
        data = np.frombuffer(tensor.constant.tobytes(), np.uint8)
        if tensor.stored_as == "INT4":
            halves = np.resize(data & 15, (-(-data.size // 2), 2))
            data = halves[:, 0] | halves[:, 1] << 4
        table.buffer = len(buffers)
        buffers.append(schema.BufferT(data))
    if tensor.scales:
        table.quantization = schema.QuantizationParametersT(
            scale=tensor.scales,
            zeroPoint=[tensor.zero_point] * len(tensor.scales),
            quantizedDimension=tensor.scale_axis,
        )
    return table


def operator(
    node: Node, codes: list[object], numbers: dict[Tensor, int], subgraphs: list[Subgraph]
) -> object:
    operands = [numbers[it] if it else -1 for it in node.operands]
    table = schema.OperatorT(len(codes), operands, [numbers[it] for it in node.results])
    number, version = getattr(schema.BuiltinOperator, node.name), LEAST_VERSIONS.get(node.name, 1)
    codes.append(schema.OperatorCodeT(min(number, 127), version=version, builtinCode=number))
    fields = dict(node.options)
    for key, option in node.options.items():
        if isinstance(option, Subgraph):
            fields[key] = len(subgraphs)
            subgraphs.append(option)
    if name := fields.pop("table", None):
        table.builtinOptionsType = getattr(schema.BuiltinOptions, f"{name}Options")
        table.builtinOptions = getattr(schema, f"{name}OptionsT")(**fields)
    return table
