import numpy as np
from prepare.plan import Array, Call

from .support import Cases, Random, f32


def fill(_: Random) -> Cases:
    for rows, columns, value in [(1, 1, 0.0), (7, 3, -2.5), (100, 90, 0.125)]:
        yield Call("fill", [rows, columns, value], [np.full((rows, columns), value, np.float32)])


def fill_parts(_: Random) -> Cases:
    inputs: list[Array] = [np.arange(13, dtype=np.int8), np.arange(9, dtype=np.int16)]
    a, b = (array.copy() for array in inputs)
    a[3:10], b[1:6] = -3, 258
    yield Call("fill_parts", inputs, [a, b])


def linspace(_: Random) -> Cases:
    for start, stop, count in [(0.0, 1.0, 2), (10.0, -5.0, 31), (-1.0, 1.0, 1000)]:
        yield Call("linspace", [start, stop, count], [f32(np.linspace(start, stop, count))])
