import numpy as np
from prepare.plan import Call

from .support import Cases, Random, normal


def scalar(random: Random) -> Cases:
    x, y = normal(random, 3, 5), normal(random)
    yield Call("scalar", [x, y], [x + y])


def both_sides(random: Random) -> Cases:
    x, y = (random.integers(-99, 99, shape, np.int32) for shape in [(4, 1, 5), (3, 1)])
    yield Call("both_sides", [x, y], [x * y])


def permuted(random: Random) -> Cases:
    x = normal(random, 2, 3)
    yield Call("permuted", [x], [np.broadcast_to(x.T[:, None], (3, 4, 2))])


def dynamic_row(random: Random) -> Cases:
    for rows, columns in [(1, 1), (3, 7), (70, 33)]:
        x, row = normal(random, rows, columns), normal(random, columns)
        yield Call("dynamic_row", [x, row], [x + row])
