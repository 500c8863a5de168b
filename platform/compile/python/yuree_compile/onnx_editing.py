"""Finding and replacing the nodes of an ONNX model. `onnx` is slow to import, so that comes late."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .model import Refusal

# `onnx` has no class that all of its messages share.
Proto = Any
STANDARD_DOMAINS = ("", "ai.onnx")


class Graph:
    """A model file, without any weights that lie outside it."""

    def __init__(self, file: Path, least_opset: int) -> None:
        import onnx.inliner

        self.file = file
        self.proto: Proto = onnx.load(file, load_external_data=False)
        if self.proto.functions:
            self.proto = onnx.inliner.inline_local_functions(self.proto)
        versions = [it.version for it in self.proto.opset_import if it.domain in STANDARD_DOMAINS]
        # The file's own. The nodes are of `least_opset` or later.
        self.opset = int(max(versions, default=least_opset))
        if self.opset < least_opset:
            self.proto = onnx.version_converter.convert_version(self.proto, least_opset)
        self.edits = 0
        self.has_types = False

    def find(self, *operators: str) -> list["Node"]:
        """The nodes of those operators, or all nodes, in subgraphs too."""
        import onnx

        def found() -> list[Node]:
            nodes = self.walk(self.proto.graph, {}, {})
            return [it for it in nodes if not operators or it.operator in operators]

        if not self.has_types and found():
            self.proto = onnx.shape_inference.infer_shapes(self.proto, data_prop=True)
            self.has_types = True
        return found()

    def walk(
        self, graph: Proto, outer_types: dict[str, Proto], outer_constants: dict[str, Proto]
    ) -> Iterator["Node"]:
        from onnx import helper

        values = [*graph.input, *graph.value_info, *graph.output]
        types = outer_types | {it.name: it.type for it in values}
        constants = outer_constants | {it.name: it for it in graph.initializer}
        for it in graph.initializer:
            types[it.name] = helper.make_tensor_type_proto(it.data_type, it.dims)
        for node in graph.node:
            if node.op_type == "Constant" and node.attribute[0].name == "value":
                constants[node.output[0]] = node.attribute[0].t
            if node.domain in STANDARD_DOMAINS:
                yield Node(self, graph, node, types, constants)
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    yield from self.walk(attribute.g, types, constants)

    def save(self) -> None:
        if self.edits:
            self.file.write_bytes(self.proto.SerializeToString())


@dataclass
class Node:
    graph: Graph
    parent: Proto
    proto: Proto
    types: dict[str, Proto]
    constants: dict[str, Proto]

    @property
    def operator(self) -> str:
        return str(self.proto.op_type)

    def has(self, operand: int) -> bool:
        return operand < len(self.proto.input) and bool(self.proto.input[operand])

    def attribute(self, name: str, default: object = None) -> Any:  # noqa: ANN401
        from onnx import helper

        values = (helper.get_attribute_value(it) for it in self.proto.attribute if it.name == name)
        value = next(values, default)
        return value.decode() if isinstance(value, bytes) else value

    def set(self, **attributes: object) -> None:
        """Changes attributes, and removes those that are `None`."""
        from onnx import helper

        kept = [it for it in self.proto.attribute if it.name not in attributes]
        made = [helper.make_attribute(*it) for it in attributes.items() if it[1] is not None]
        del self.proto.attribute[:]
        self.proto.attribute.extend(kept + made)
        self.graph.edits += 1

    def dtype(self, operand: int = 0) -> np.dtype[Any]:
        """`object`, if the model does not say."""
        from onnx import helper

        kind = self.types.get(self.proto.input[operand]) if self.has(operand) else None
        code = kind.tensor_type.elem_type if kind else 0
        return np.dtype(helper.tensor_dtype_to_np_dtype(code) if code else object)

    def shape(self, operand: int = 0) -> list[int | None]:
        kind = self.types.get(self.proto.input[operand])
        dims = kind.tensor_type.shape.dim if kind else []
        return [it.dim_value if it.HasField("dim_value") else None for it in dims]

    def fixed_shape(self, operand: int = 0, axes: slice = slice(None)) -> list[int]:
        sizes = self.shape(operand)[axes]
        if not sizes or None in sizes:
            raise self.refusal("of dynamic size", "fix the sizes with --shape")
        return [size or 0 for size in sizes]

    def constant(self, operand: int) -> Any:  # noqa: ANN401
        """Its array, if it is a constant inside the file."""
        from onnx import numpy_helper

        tensor = self.constants.get(self.proto.input[operand]) if self.has(operand) else None
        return numpy_helper.to_array(tensor) if tensor and not tensor.external_data else None

    def is_data(self, operand: int) -> bool:
        """Whether it may depend on the elements of an input, and not just on sizes."""
        makers = {name: node for node in self.parent.node for name in node.output}
        waiting, seen = [self.proto.input[operand]] if self.has(operand) else [], {""}
        while waiting:
            name = waiting.pop()
            if name in seen or name in self.constants:
                continue
            seen.add(name)
            if name not in makers or any(it.HasField("g") for it in makers[name].attribute):
                return True
            if makers[name].op_type not in ("Shape", "Size"):
                waiting += makers[name].input
        return False

    def refusal(self, which: str, way_out: str = "export the model without it") -> Refusal:
        return Refusal(f"IREE compiles ONNX's {self.operator} {which} wrongly\n{way_out}")

    def replace(self, text: str, **constants: object) -> None:
        """Puts nodes in ONNX's text form in its place. They make `y0`, ... out of `x0`, ...

        `Same` stands for its operator and attributes. A plain number among `constants` takes the
        type of `x0`.
        """
        from onnx import helper, numpy_helper, parser

        nodes = []
        body = parser.parse_graph(f"body () => () {{ {text} }}").node
        for name, value in constants.items():
            array = np.array(value, self.dtype() if isinstance(value, int | float) else None)
            if any(name in node.input for node in body):
                tensor = numpy_helper.from_array(array)
                nodes.append(helper.make_node("Constant", [], [name], value=tensor))
        nodes += body

        self.graph.edits += 1
        self.graph.has_types = False
        names = {"": ""} | {f"x{index}": name for index, name in enumerate(self.proto.input)}
        names |= {f"y{index}": name for index, name in enumerate(self.proto.output)}
        prefix = f"{self.proto.output[0]}/mend{self.graph.edits}/"
        for node in nodes:
            node.input[:] = [names.get(it, prefix + it) for it in node.input]
            node.output[:] = [names.get(it, prefix + it) for it in node.output]
            if node.op_type == "Same":
                node.op_type = self.operator
                node.attribute.extend(self.proto.attribute)
        place = next(at for at, it in enumerate(self.parent.node) if it is self.proto)
        del self.parent.node[place]
        for node in reversed(nodes):
            self.parent.node.insert(place, node)

    def same(self, *results: str, **operands: str) -> str:
        """The text of this node, with its first results and any of its operands renamed."""
        inputs = [operands.get(f"x{it}", f"x{it}") for it in range(len(self.proto.input))]
        outputs = [*results, *(f"y{it}" for it in range(len(results), len(self.proto.output)))]
        return f"{', '.join(outputs)} = Same({', '.join(inputs)})\n"
