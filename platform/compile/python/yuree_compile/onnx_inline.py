"""ONNX nodes that carry their own MLIR, for what IREE lacks or lowers badly.

A `Kernel` writes a function of linalg operations. The importer passes its text on as an
attribute, and `expand` puts its body in the operator's place.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from iree.compiler import ir

from .editing import find, insert, splice_all
from .onnx_nodes import INLINE_DOMAIN, Array, Node, Value

ATTRIBUTE = "yuree_function"
# A number, or the name of an index.
Size = int | str


@dataclass(frozen=True)
class Tensor:
    name: str
    sizes: tuple[Size, ...]
    element: str

    @property
    def type(self) -> str:
        sizes = "".join(f"{it}x" if isinstance(it, int) else "?x" for it in self.sizes)
        return f"tensor<{sizes}{self.element}>"

    def __call__(self, *indices: object) -> "Read":
        """Its element at these expressions of the loops `d0`, `d1`, ..."""
        return Read(self, tuple(map(str, indices)))


@dataclass(frozen=True)
class Read:
    tensor: Tensor
    indices: tuple[str, ...]


def element_of(dtype: np.dtype[Any]) -> str:
    named = {"bool": "i1", "bfloat16": "bf16"}
    return named.get(dtype.name, f"{'f' if dtype.kind == 'f' else 'i'}{8 * dtype.itemsize}")


def loops(count: int, first: int = 0) -> list[str]:
    return [f"d{it}" for it in range(first, first + count)]


def listed(items: Any) -> str:  # noqa: ANN401
    return ", ".join(map(str, items))


def literal(number: float | np.generic, element: str) -> str:
    """Floats are spelt as their bits, which holds infinities and loses nothing."""
    if not element.startswith("f"):
        return f"arith.constant {int(number)} : {element}"
    size = int(element[1:]) // 8
    return f"arith.constant {int(np.array(number, f'f{size}').view(f'u{size}')):#x} : {element}"


def constants(element: str, **numbers: float | np.generic) -> str:
    return "".join(f"%{name} = {literal(it, element)}\n" for name, it in numbers.items())


class Kernel:
    """The MLIR for part or all of one node."""

    def __init__(self, node: Node) -> None:
        self.node, self.counter = node, itertools.count()
        self.arguments: dict[Value, Tensor] = {}
        self.lines: list[str] = []

    def fresh(self) -> str:
        return f"%v{next(self.counter)}"

    def emit(self, operation: str) -> str:
        self.lines.append(f"{(name := self.fresh())} = {operation}")
        return name

    def index(self, size: Size) -> str:
        return size if isinstance(size, str) else self.emit(literal(size, "index"))

    def size(self, expression: str, *sizes: Size) -> str:
        """An affine expression of sizes, which are `s0`, `s1`, ..."""
        symbols = listed(f"s{it}" for it in range(len(sizes)))
        operands = listed(map(self.index, sizes))
        return self.emit(f"affine.apply affine_map<()[{symbols}] -> ({expression})>()[{operands}]")

    def take(self, source: Value | Array | np.generic) -> Tensor:
        """Makes an argument of a value of the graph, or of a constant."""
        value = self.node.graph.value(source)
        if not value.has_rank:
            raise self.node.unknown_rank()
        if value not in self.arguments:
            sizes = tuple("?" if it is None else it for it in value.shape)
            tensor = Tensor(self.fresh(), sizes, element_of(value.dtype))
            found = [
                self.emit(f"tensor.dim {tensor.name}, {self.index(axis)} : {tensor.type}")
                if size == "?"
                else size
                for axis, size in enumerate(sizes)
            ]
            self.arguments[value] = Tensor(tensor.name, tuple(found), tensor.element)
        return self.arguments[value]

    def give(self, tensor: Tensor, dtype: Any) -> Value:  # noqa: ANN401
        return self.give_all([tensor], dtype)[0]

    def give_all(self, tensors: Sequence[Tensor], dtype: Any) -> list[Value]:  # noqa: ANN401
        """Ends the function, and puts it before the node."""
        from onnx import helper

        graph, types = self.node.graph, listed(it.type for it in tensors)
        parameters = listed(f"{it.name}: {it.type}" for it in self.arguments.values())
        lines = [f"func.func @inline({parameters}) -> ({types}) {{", *self.lines]
        lines.append(f"return {listed(it.name for it in tensors)} : {types} }}")
        shapes = [[size if isinstance(size, int) else None for size in it.sizes] for it in tensors]
        results = [graph.declare(graph.fresh(), np.dtype(dtype), it) for it in shapes]
        inputs, outputs = [it.name for it in self.arguments], [it.name for it in results]
        proto = helper.make_node(self.node.operator, inputs, outputs, domain=INLINE_DOMAIN)
        proto.attribute.append(
            helper.make_attribute(ATTRIBUTE, re.sub(r"\n\s*", "\n", "\n".join(lines)))
        )
        self.node.insert(proto)
        return results

    def make(self, operation: str, sizes: Sequence[Size], element: str) -> Tensor:
        """`operation` is followed by the type of its result."""
        kind = Tensor("", tuple(sizes), element).type
        return Tensor(self.emit(f"{operation} {kind}"), tuple(sizes), element)

    def empty(self, sizes: Sequence[Size], element: str) -> Tensor:
        return self.make(f"tensor.empty({dynamic(sizes)}) :", sizes, element)

    def full(self, sizes: Sequence[Size], number: float, element: str) -> Tensor:
        value, empty = self.emit(literal(number, element)), self.empty(sizes, element)
        fill = f"linalg.fill ins({value} : {element}) outs({empty.name} : {empty.type}) ->"
        return self.make(fill, sizes, element)

    def map(self, sizes: Sequence[Size], element: str, body: str, **reads: Read) -> Tensor:
        """`body` computes each element `%y` from the `reads`, which it has under their names."""
        return self.fold(self.empty(sizes, element), 0, body, **reads)

    def each(self, tensor: Tensor, element: str, body: str) -> Tensor:
        """A map from `%x` to `%y`."""
        return self.map(tensor.sizes, element, body, x=tensor(*loops(len(tensor.sizes))))

    def fold(self, start: Tensor, depth: int, body: str, **reads: Read) -> Tensor:
        """As `map`, with `depth` more loops, in which `%y` is the next `%total`."""
        rank = len(start.sizes)
        operands = {**reads, "total": start(*loops(rank))}
        maps = [
            f"affine_map<({listed(loops(rank + depth))}) -> ({listed(it.indices)})>"
            for it in operands.values()
        ]
        tensors = [it.tensor for it in reads.values()]
        generic = f"""linalg.generic {{indexing_maps = [{listed(maps)}],
                iterator_types = [{listed(['"parallel"'] * rank + ['"reduction"'] * depth)}]}}
            ins({listed(it.name for it in tensors)} : {listed(it.type for it in tensors)})
            outs({start.name} : {start.type}) {{
            ^body({listed(f"%{name}: {it.tensor.element}" for name, it in operands.items())}):
                {body}
                linalg.yield %y : {start.element}
            }} ->"""
        return self.make(generic, start.sizes, start.element)

    def pad(self, tensor: Tensor, pads: Sequence[tuple[int, int]], number: float) -> Tensor:
        if not np.any(pads):
            return tensor
        sizes = [
            size + sum(pad) if isinstance(size, int) else self.size(f"s0 + {sum(pad)}", size)
            for size, pad in zip(tensor.sizes, pads, strict=True)
        ]
        low, high = (listed(it) for it in zip(*pads, strict=True))
        value = self.emit(literal(number, tensor.element))
        padded = f"""tensor.pad {tensor.name} low[{low}] high[{high}] {{
            ^body({listed(f"%{it}: index" for it in loops(len(sizes)))}):
                tensor.yield {value} : {tensor.element}
            }} : {tensor.type} to"""
        return self.make(padded, sizes, tensor.element)

    def bitcast(self, tensor: Tensor, element: str) -> Tensor:
        """Of the whole buffer, so that no kernel sees the other type."""
        result = Tensor(self.fresh(), tensor.sizes, element)
        sizes = f"{{{dynamic(tensor.sizes)}}}" if dynamic(tensor.sizes) else ""
        types = f"{tensor.type}{sizes} -> {result.type}{sizes}"
        self.lines.append(f"{result.name} = flow.tensor.bitcast {tensor.name} : {types}")
        return result

    def join(self, tensor: Tensor, axis: int) -> Tensor:
        """Makes one axis of this and the next, which are fixed."""
        sizes = list(tensor.sizes)
        sizes[axis : axis + 2] = [int(sizes[axis]) * int(sizes[axis + 1])]
        joined = (
            f"tensor.collapse_shape {tensor.name} {groups(len(sizes), axis)} : {tensor.type} into"
        )
        return self.make(joined, sizes, tensor.element)

    def split_last(self, tensor: Tensor, inner: int) -> Tensor:
        sizes = [*tensor.sizes[:-1], int(tensor.sizes[-1]) // inner, inner]
        parts = f"{groups(len(sizes) - 1, len(sizes) - 2)} output_shape [{listed(sizes)}]"
        return self.make(
            f"tensor.expand_shape {tensor.name} {parts} : {tensor.type} into",
            sizes,
            tensor.element,
        )

    def row(self, tensor: Tensor, index: Size) -> Tensor:
        """One position of the first axis."""
        return self.make(
            f"tensor.extract_slice {tensor.name}{row_slice(tensor, index)} : {tensor.type} to",
            tensor.sizes[1:],
            tensor.element,
        )

    def with_row(self, tensor: Tensor, index: Size, row: Tensor) -> Tensor:
        place = f"{row.name} into {tensor.name}{row_slice(tensor, index)}"
        return self.make(
            f"tensor.insert_slice {place} : {row.type} into", tensor.sizes, tensor.element
        )

    @contextmanager
    def loop(self, count: Size, carried: list[Tensor]) -> Iterator[str]:
        """Gives the counter. `carried` holds the state: inside, after each step, and at the end."""
        bounds = f"{self.index(0)} to {self.index(count)} step {self.index(1)}"
        counter, results, types = self.fresh(), self.fresh(), listed(it.type for it in carried)
        inside = [Tensor(self.fresh(), it.sizes, it.element) for it in carried]
        starts = listed(
            f"{new.name} = {old.name}" for new, old in zip(inside, carried, strict=True)
        )
        head = f"scf.for {counter} = {bounds} iter_args({starts}) -> ({types})"
        self.lines.append(f"{results}:{len(carried)} = {head} {{")
        carried[:] = inside
        yield counter
        self.lines.append(f"scf.yield {listed(it.name for it in carried)} : {types} }}")
        carried[:] = [
            Tensor(f"{results}#{at}", it.sizes, it.element) for at, it in enumerate(inside)
        ]


def dynamic(sizes: Sequence[Size]) -> str:
    return listed(it for it in sizes if isinstance(it, str))


def groups(count: int, pair: int) -> list[list[int]]:
    """So many groups of axes, of which one is a pair."""
    return [[at, at + 1] if at == pair else [at + (at > pair)] for at in range(count)]


def row_slice(tensor: Tensor, index: Size) -> str:
    rest = tensor.sizes[1:]
    lists = [index, *[0] * len(rest)], [1, *rest], [1] * len(tensor.sizes)
    return " ".join(f"[{listed(it)}]" for it in lists)


def expand(module: ir.Operation) -> None:
    for operator in find(module, "torch.operator"):
        text = operator.attributes.get(f"torch.onnx.{ATTRIBUTE}")
        if text is None:
            continue
        # The operands may be known to have more fixed sizes than when the text was written.
        signature = ir.FunctionType(
            ir.Module.parse(text.value).body.operations[0].attributes["function_type"].value
        )
        arguments = [
            cast(
                operator, insert(operator, "torch_c.to_builtin_tensor", [it], like(it, kind)), kind
            )
            for it, kind in zip(operator.operands, signature.inputs, strict=True)
        ]
        values = splice_all(operator, text.value, *arguments)
        for result, value in zip(operator.results, values, strict=True):
            value = cast(operator, value, like(result, value.type))
            result.replace_all_uses_with(
                insert(operator, "torch_c.from_builtin_tensor", [value], result.type)
            )
        operator.erase()


def like(value: ir.Value, kind: ir.Type) -> ir.Type:
    """`kind`, with the shape of one of torch-mlir's tensors. The bindings show those only as text."""
    sizes = re.findall(r"\d+|\?", str(value.type).partition("]")[0])
    shape = [ir.ShapedType.get_dynamic_size() if it == "?" else int(it) for it in sizes]
    return ir.RankedTensorType.get(shape, kind.element_type)


def cast(before: ir.Operation, value: ir.Value, kind: ir.Type) -> ir.Value:
    return value if value.type == kind else insert(before, "tensor.cast", [value], kind)
