import json

import numpy as np
from prepare.plan import Array, Call

from .support import Cases, Random, f32


def numbers(_: Random) -> Cases:
    for integer, number in [(0, 0.0), (-(2**31), 0.1), (123456789, -1234.5)]:
        texts = [str(value).encode() for value in (integer, integer**2, number)]
        yield Call("numbers", [integer, number], texts)


def tensors(random: Random) -> Cases:
    arrays: list[Array] = [
        f32(2.5),
        f32(random.integers(-999, 999, (2, 3)) / 8),
        random.normal(size=3).round(3),
        random.integers(-128, 128, (2, 1, 3, 2), np.int8),
        random.integers(0, 2**64, 4, np.uint64),
        random.random((3, 2)) < 0.5,
        np.zeros(0, np.int32),
    ]
    for array in arrays:
        yield Call("describe", [array], [json.dumps(array.tolist()).encode()])
        elements = "".join(map(json.dumps, array.ravel().tolist()))
        yield Call("join_elements", [array], [elements.encode()])
    yield Call("describe", [np.zeros(2, np.complex64)], fails=True)


def gather(random: Random) -> Cases:
    words = [b" ", b"tensor", "größe".encode()]
    tokens = random.integers(-2, 3, 40, np.int32)
    yield Call("detokenise", [tokens, words[2]], [b"".join(words[abs(it)] for it in tokens)])
    yield Call("detokenise", [np.array([3], np.int32), b""], fails=True)


def print_(_: Random) -> Cases:
    for line in [b"", b"two\n\tlines", ("a€" * 100).encode(), b"cut \xe2\x82", b"\xff\x1b[2J"]:
        shown = line.decode(errors="replace").replace("\x1b", "\ufffd")
        yield Call("print", [line], [f"{shown}\n".encode()])
