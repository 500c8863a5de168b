import numpy as np
from prepare.plan import Call

from .support import Cases, Random, normal, patches


def sums(random: Random) -> Cases:
    x = normal(random, 6, 35, 9)
    yield Call("sums", [x], [x.sum(2), x.sum((0, 2)), x.sum()], absolute=1e-3)


def minimum(random: Random) -> Cases:
    for shape in [(1, 1), (5, 300)]:
        x = random.integers(-(2**31), 2**31, shape, np.int32)
        yield Call("minimum", [x], [x.min(1)])


def argmax(random: Random) -> Cases:
    x = normal(random, 7, 50)
    yield Call("argmax", [x], [x.argmax(1).astype(np.int32)])


def max_pool(random: Random) -> Cases:
    x = normal(random, 1, 9, 8, 5)
    windows = patches(x, (3, 3), (2, 2), ((1, 1), (0, 1)), fill=-np.inf)
    yield Call("max_pool", [x], [windows.max((4, 5))])


def average_pool(random: Random) -> Cases:
    x = normal(random, 2, 6, 9, 4)
    yield Call("average_pool", [x], [patches(x, (2, 3), (2, 3)).mean((4, 5))])
