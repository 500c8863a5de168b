"""Writes TensorFlow Lite files, with nothing but NumPy."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A FlatBuffers value. A table maps field numbers to values, and `bytes` is an inline scalar.
Node = dict[int, "Node"] | list["Node"] | NDArray[Any] | str | bytes

TYPES = {
    "float32": 0,
    "float16": 1,
    "resource": 13,
    "int32": 2,
    "uint8": 3,
    "int64": 4,
    "int16": 7,
    "int8": 9,
}
CUSTOM = 32


def i32(number: int) -> bytes:
    return struct.pack("<i", number)


def ints(*numbers: int) -> NDArray[Any]:
    return np.array(numbers, "<i4")


def serialise(file: bytearray, node: Node, referrer: int) -> None:
    """Appends `node` and all below it, and points the offset at `referrer` to it."""
    if isinstance(node, dict):
        slots = [4 + 4 * list(node).index(n) if n in node else 0 for n in range(16)]
        vtable = struct.pack("<18H", 36, 4 + 4 * len(node), *slots)
        file += bytes(-len(file) % 4) + vtable
        head, children = len(vtable), list(node.values())
    else:
        file += bytes(-(len(file) + 4) % 16)
        head, children = len(node), node if isinstance(node, list) else []
    start = len(file)
    file[referrer : referrer + 4] = i32(start - referrer)
    file += i32(head) + b"".join(it if isinstance(it, bytes) else i32(0) for it in children)
    if isinstance(node, str):
        file += node.encode() + b"\0"
    elif isinstance(node, np.ndarray):
        file += node.tobytes()
    for index, child in enumerate(children):
        if not isinstance(child, bytes):
            serialise(file, child, start + 4 + 4 * index)


class Model:
    def __init__(self) -> None:
        self.tensors: list[dict[int, Node]] = []
        self.buffers: list[Node] = [{}]
        self.codes: list[Node] = []
        self.operators: list[Node] = []

    def tensor(
        self,
        name: str,
        *dims: int,
        kind: str = "float32",
        buffer: int = 0,
        steps: tuple[float, int] | None = None,
    ) -> int:
        """Adds a tensor, in which -1 is a dynamic size, and returns its number.

        `steps` are its scale and zero point. Bytes have them in any case.
        """
        table: dict[int, Node] = {
            0: ints(*map(abs, dims)),
            1: i32(TYPES[kind]),
            2: i32(buffer),
            3: name,
        }
        if -1 in dims:
            table[7] = ints(*dims)
        if steps or kind.endswith("int8"):
            scale, zero_point = steps or (1, 0)
            table[4] = {2: np.array([scale], "<f4"), 3: np.array([zero_point], "<i8")}
        self.tensors.append(table)
        return len(self.tensors) - 1

    def constant(self, array: NDArray[Any], steps: tuple[float, int] | None = None) -> int:
        self.buffers.append({0: array.ravel().view(np.uint8)})
        buffer = len(self.buffers) - 1
        return self.tensor(
            "constant", *array.shape, kind=array.dtype.name, buffer=buffer, steps=steps
        )

    def apply(
        self, code: int, inputs: list[int], output: int | None, options: dict[int, Node]
    ) -> int:
        index, custom = i32(len(self.codes)), {1: "Juggle"} if code == CUSTOM else {}
        self.codes.append({0: i32(min(code, 127)), 3: i32(code), **custom})
        outputs = ints() if output is None else ints(output)
        self.operators.append({0: index, 1: ints(*inputs), 2: outputs, **options})
        return -1 if output is None else output

    def save(self, name: str, inputs: list[int], *outputs: int) -> None:
        self.write(name, {2: [self.graph(inputs, *outputs)]})

    def graph(self, inputs: list[int], *outputs: int) -> dict[int, Node]:
        """Ends a subgraph. Further tensors and operators belong to the next."""
        tensors, operators, self.tensors, self.operators = self.tensors, self.operators, [], []
        return {0: [*tensors], 1: ints(*inputs), 2: ints(*outputs), 3: operators}

    def write(self, name: str, fields: dict[int, Node]) -> None:
        file = bytearray(b"\0\0\0\0TFL3")
        serialise(file, {0: i32(3), 1: self.codes, 4: self.buffers, **fields}, 0)
        Path(name).write_bytes(file)
