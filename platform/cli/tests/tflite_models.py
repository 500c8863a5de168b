"""Writes small TensorFlow Lite models, with inputs and NumPy's answers, into the current folder."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A FlatBuffers value. A table maps field numbers to values, and `bytes` is an inline scalar.
Node = dict[int, "Node"] | list["Node"] | NDArray[Any] | str | bytes

TYPES = {"float32": 0, "int32": 2, "uint8": 3, "int8": 9}
ADD, CONV_2D, FULLY_CONNECTED, RESHAPE, CUSTOM, MATRIX_DIAG = 0, 3, 9, 22, 32, 113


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
        self.tensors: list[Node] = []
        self.buffers: list[Node] = [{}]
        self.codes: list[Node] = []
        self.operators: list[Node] = []

    def tensor(self, name: str, *dims: int, kind: str = "float32", buffer: int = 0) -> int:
        """Adds a tensor, in which -1 is a dynamic size, and returns its number."""
        table: dict[int, Node] = {
            0: ints(*map(abs, dims)),
            1: i32(TYPES[kind]),
            2: i32(buffer),
            3: name,
        }
        if -1 in dims:
            table[7] = ints(*dims)
        if kind.endswith("int8"):
            table[4] = {2: np.ones(1, "<f4"), 3: np.zeros(1, "<i8")}
        self.tensors.append(table)
        return len(self.tensors) - 1

    def constant(self, array: NDArray[Any]) -> int:
        self.buffers.append({0: array.ravel().view(np.uint8)})
        buffer = len(self.buffers) - 1
        return self.tensor("constant", *array.shape, kind=array.dtype.name, buffer=buffer)

    def apply(self, code: int, inputs: list[int], output: int, options: dict[int, Node]) -> int:
        index = i32(len(self.codes))
        self.codes.append({0: i32(code), 3: i32(code)} | ({1: "Juggle"} if code == CUSTOM else {}))
        self.operators.append({0: index, 1: ints(*inputs), 2: ints(output), **options})
        return output

    def save(self, name: str, inputs: list[int], output: int) -> None:
        graph: Node = {0: self.tensors, 1: ints(*inputs), 2: ints(output), 3: self.operators}
        file = bytearray(b"\0\0\0\0TFL3")
        serialise(file, {0: i32(3), 1: self.codes, 2: [graph], 4: self.buffers}, 0)
        Path(name).write_bytes(file)


def pixels() -> None:
    """A convolution of any image, then a row for each pixel: that leading size is no batch."""
    random = np.random.default_rng(0)
    weights = random.normal(size=(2, 3, 3, 1)).astype("<f4")
    model = Model()
    image = model.tensor("image", -1, -1, -1, 1)
    operands = [image, model.constant(weights), model.constant(np.zeros(2, "<f4"))]
    same_with_stride_2: dict[int, Node] = {3: i32(1), 4: {1: i32(2), 2: i32(2)}}
    maps = model.apply(CONV_2D, operands, model.tensor("maps", -1, -1, -1, 2), same_with_stride_2)
    rows = model.apply(
        RESHAPE, [maps, model.constant(ints(-1, 2))], model.tensor("rows", -1, 2), {}
    )
    model.save("pixels.tflite", [image], rows)

    for batch in (1, 3):
        images = random.normal(size=(batch, 4, 5, 1)).astype("<f4")
        # "Same" padding depends on whether a size is odd.
        padded = np.pad(images[..., 0], [(0, 0), (0, 1), (1, 1)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, ::2]
        answer = np.einsum("nyxij,oij->nyxo", windows, weights[..., 0]).reshape(-1, 2)
        np.save(f"images{batch}.npy", images)
        np.save(f"rows{batch}.npy", answer)


def double(kind: str) -> None:
    model = Model()
    x = model.tensor("x", -1, 2, kind=kind)
    y = model.apply(ADD, [x, x], model.tensor("y", -1, 2, kind=kind), {3: i32(11), 4: {}})
    model.save(f"{kind}.tflite", [x], y)


def dense() -> None:
    """A layer of int8 whose scales are 1, so that its answer is a plain sum."""
    random = np.random.default_rng(0)
    x, weights = (
        random.integers(-3, 4, (1, 16), np.int8),
        random.integers(-3, 4, (128, 16), np.int8),
    )
    model = Model()
    operands = [model.tensor("x", 1, 16, kind="int8"), model.constant(weights), -1]
    y = model.tensor("y", 1, 128, kind="int8")
    model.apply(FULLY_CONNECTED, operands, y, {3: i32(8), 4: {}})
    model.save("dense.tflite", operands[:1], y)
    np.save("bytes.npy", x)
    np.save("sums.npy", (x.astype(int) @ weights.T).clip(-128, 127).astype(np.int8))


def unary(name: str, code: int) -> None:
    model = Model()
    x = model.tensor("x", 4, 4)
    model.save(f"{name}.tflite", [x], model.apply(code, [x], model.tensor("y", 4, 4, 4), {}))


if __name__ == "__main__":
    pixels()
    dense()
    double("int8")
    double("uint8")
    unary("custom", CUSTOM)
    unary("diagonal", MATRIX_DIAG)
