import numpy as np
from prepare.plan import Call

from .support import Cases, Random, f32, normal


def compare_floats(random: Random) -> Cases:
    x, y = f32(random.choice([-np.inf, -1.5, -0.0, 0.0, 2, np.inf], (2, 37)))
    yield Call("compare_floats", [x, y], [x == y, x != y, x < y, x >= y])


def compare_integers(random: Random) -> Cases:
    x, y = random.integers(-2, 3, (2, 37), np.int32)
    yield Call("compare_integers", [x, y], [x == y, x < y, x.view(np.uint32) < y.view(np.uint32)])


def select(random: Random) -> Cases:
    choice, (x, y) = random.random(37) < 0.5, normal(random, 2, 37)
    yield Call("select", [choice, x, y], [np.where(choice, x, y)])


def convert_integers(random: Random) -> Cases:
    x = random.integers(-(2**31), 2**31, 37, np.int32)
    yield Call("convert_integers", [x], [f32(x), f32(x.view(np.uint32)), x.astype(np.int8)])


def convert_bytes(random: Random) -> Cases:
    x = random.integers(-128, 128, 37, np.int8)
    yield Call("convert_bytes", [x], [x.astype(np.int32), x.view(np.uint8).astype(np.int32)])


def convert_floats(_: Random) -> Cases:
    x = f32(np.arange(-18, 19) * 0.7)
    yield Call("convert_floats", [x], [x.astype(np.int32)])
