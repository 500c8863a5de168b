import numpy as np
from prepare.plan import Array, Call

from .support import Cases, Random, normal


def matmul(random: Random) -> Cases:
    yield product("matmul", normal(random, 33, 47), normal(random, 47, 21))


def matvec(random: Random) -> Cases:
    yield product("matvec", normal(random, 19, 64), normal(random, 64))


def transposed(random: Random) -> Cases:
    a, b = normal(random, 12, 20), normal(random, 9, 20)
    yield Call("transposed", [a, b], [a @ b.T])


def integer(random: Random) -> Cases:
    a, b = (random.integers(-128, 128, shape, np.int8) for shape in [(10, 30), (30, 17)])
    yield Call("integer", [a, b], [a.astype(np.int32) @ b])


def batched(random: Random) -> Cases:
    yield product("batched", normal(random, 3, 5, 7), normal(random, 3, 7, 4))


def broadcast(random: Random) -> Cases:
    yield product("broadcast", normal(random, 2, 3, 5, 7), normal(random, 7, 4))


def dynamic(random: Random) -> Cases:
    for batch, m, k, n in [(1, 1, 1, 1), (2, 3, 4, 5), (3, 65, 17, 34)]:
        yield product("dynamic", normal(random, batch, m, k), normal(random, batch, k, n))


def product(function: str, a: Array, b: Array) -> Call:
    return Call(function, [a, b], [a @ b], absolute=1e-4)
