"""The values and nodes of an ONNX graph. `onnx` is slow to import, so that comes late."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .model import Refusal

if TYPE_CHECKING:
    from .onnx_editing import Graph

Array = NDArray[Any]
# `onnx` has no class that all of its messages share.
Proto = Any
STANDARD_DOMAINS = ("", "ai.onnx")
# A node of this domain carries its own MLIR.
INLINE_DOMAIN = "yuree"


@dataclass(frozen=True)
class Value:
    graph: "Graph"
    name: str

    @property
    def dtype(self) -> np.dtype[Any]:
        """`object`, if the model does not say."""
        from onnx import helper

        kind = self.graph.types.get(self.name)
        code = kind.tensor_type.elem_type if kind else 0
        return np.dtype(helper.tensor_dtype_to_np_dtype(code) if code else object)

    @property
    def has_rank(self) -> bool:
        kind = self.graph.types.get(self.name)
        return bool(kind and kind.tensor_type.HasField("shape"))

    @property
    def shape(self) -> list[int | None]:
        dims = self.graph.types[self.name].tensor_type.shape.dim if self.has_rank else []
        return [it.dim_value if it.HasField("dim_value") else None for it in dims]

    @property
    def sizes(self) -> list[int]:
        """Its shape, with 0 for a dynamic size."""
        return [size or 0 for size in self.shape]

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_fixed(self) -> bool:
        return self.has_rank and None not in self.shape

    @property
    def array(self) -> Any:  # noqa: ANN401
        """Its elements, or `None` unless it is a constant."""
        return self.graph.arrays.get(self.name)

    def maker(self, *operators: str) -> "Node | None":
        """The node that makes it, if that is one of these standard operators."""
        node = self.graph.makers.get(self.name)
        return node if node and node.is_standard and node.operator in operators else None


@dataclass(eq=False)
class Body:
    """The main graph, or a branch or a loop of it."""

    name: str
    inputs: list[str]
    outputs: list[str]
    nodes: list["Node"] = field(default_factory=list)


@dataclass(eq=False)
class Node:
    graph: "Graph"
    parent: Body
    proto: Proto
    """Without the attributes that are graphs."""
    bodies: dict[str, Body] = field(default_factory=dict)

    @property
    def operator(self) -> str:
        return str(self.proto.op_type)

    @property
    def is_standard(self) -> bool:
        return self.proto.domain in STANDARD_DOMAINS

    @property
    def operands(self) -> list[Value]:
        """Those that it has."""
        return [self.operand(at) for at, name in enumerate(self.proto.input) if name]

    @property
    def results(self) -> list[Value]:
        return [Value(self.graph, name) for name in self.proto.output if name]

    @property
    def result(self) -> Value:
        return self.results[0]

    def has(self, operand: int) -> bool:
        return operand < len(self.proto.input) and bool(self.proto.input[operand])

    def operand(self, operand: int = 0) -> Value:
        """Seen through any Identity. One that it lacks has no name and no type."""
        value = Value(self.graph, self.proto.input[operand] if self.has(operand) else "")
        return copy.operand() if (copy := value.maker("Identity")) else value

    def dtype(self, operand: int = 0) -> np.dtype[Any]:
        return self.operand(operand).dtype

    def shape(self, operand: int = 0) -> list[int | None]:
        return self.operand(operand).shape

    def fixed_shape(self, operand: int = 0, axes: slice = slice(None)) -> list[int]:
        sizes = self.shape(operand)[axes]
        if not sizes or None in sizes:
            raise self.refusal("of dynamic size", "fix the sizes with --shape")
        return [size or 0 for size in sizes]

    def constant(self, operand: int) -> Any:  # noqa: ANN401
        return self.operand(operand).array

    def attributes(self) -> dict[str, Any]:
        return {it.name: self.attribute(it.name) for it in self.proto.attribute}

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

    def is_data(self, operand: int) -> bool:
        """Whether it may depend on the elements of an input, and not just on sizes."""
        waiting, seen = [self.operand(operand).name], {""}
        while waiting:
            name = waiting.pop()
            if name in seen or name in self.graph.arrays:
                continue
            seen.add(name)
            maker = self.graph.makers.get(name)
            if maker is None or maker.bodies:
                return True
            if maker.operator not in ("Shape", "Size"):
                waiting += maker.proto.input
        return False

    def refusal(self, which: str, way_out: str = "export the model without it") -> Refusal:
        return Refusal(f"IREE compiles ONNX's {self.operator} {which} wrongly\n{way_out}")

    def unknown_rank(self) -> Refusal:
        return Refusal(
            f"the rank of an operand of ONNX's {self.operator} depends on the inputs' values\n"
            "export the model with constant axes and shapes"
        )

    def add(self, operator: str, *operands: "Value | Array | np.generic", **options: Any) -> Value:  # noqa: ANN401
        """Puts a node with one result before this one."""
        from onnx import helper

        names = [self.graph.value(it).name for it in operands]
        node = self.insert(helper.make_node(operator, names, [self.graph.fresh()], **options))
        self.graph.infer_node(node)
        return node.result

    def insert(self, proto: Proto) -> "Node":
        node = Node(self.graph, self.parent, proto)
        self.insert_nodes([node])
        return node

    def insert_nodes(self, nodes: list["Node"]) -> None:
        place = self.parent.nodes.index(self)
        self.parent.nodes[place:place] = nodes
        for node in nodes:
            node.parent = self.parent
            self.graph.makers |= dict.fromkeys(filter(None, node.proto.output), node)

    def remove(self) -> None:
        self.parent.nodes.remove(self)

    def become(self, *values: Value) -> None:
        """Gives way to one value for each of its results."""
        from onnx import helper

        for name, value in zip(self.proto.output, values, strict=False):
            if name:
                self.insert(helper.make_node("Identity", [value.name], [name]))
                self.graph.share_types(name, value.name)
        self.remove()

    def replace(self, text: str, **constants: object) -> None:
        """Puts nodes in ONNX's text form in its place. They make `y0`, ... out of `x0`, ...

        `Same` stands for its operator and attributes. A plain number among `constants` takes the
        type of `x0`.
        """
        from onnx import parser

        names = {"": ""} | {f"x{index}": name for index, name in enumerate(self.proto.input)}
        names |= {f"y{index}": name for index, name in enumerate(self.proto.output)}
        for name, value in constants.items():
            dtype = self.dtype() if isinstance(value, int | float) else None
            names[name] = self.graph.value(np.array(value, dtype)).name
        prefix = self.graph.fresh()
        for proto in parser.parse_graph(f"body () => () {{ {text} }}").node:
            proto.input[:] = [names.get(it, prefix + it) for it in proto.input]
            proto.output[:] = [names.get(it, prefix + it) for it in proto.output]
            if proto.op_type == "Same":
                proto.op_type = self.operator
                proto.attribute.extend(self.proto.attribute)
            self.graph.infer_node(self.insert(proto))
        self.remove()

    def same(self, *results: str, **operands: str) -> str:
        """The text of this node, with its first results and any of its operands renamed."""
        inputs = [operands.get(f"x{it}", f"x{it}") for it in range(len(self.proto.input))]
        outputs = [*results, *(f"y{it}" for it in range(len(results), len(self.proto.output)))]
        return f"{', '.join(outputs)} = Same({', '.join(inputs)})\n"


# Says whether it has put other nodes in the node's place.
Rule = Callable[[Node], bool]
