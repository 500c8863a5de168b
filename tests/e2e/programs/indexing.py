import numpy as np
from prepare.plan import Call

from .support import Cases, Random, f32, normal


def gather(random: Random) -> Cases:
    table, positions = normal(random, 6, 5, 4), random.integers(0, 5, (7, 2), np.int32)
    yield Call("gather", [table, positions], [table[positions[:, 0], positions[:, 1]]])


def scatter_add(random: Random) -> Cases:
    table, rows = (random.integers(-99, 99, (count, 3), np.int32) for count in (5, 9))
    positions, updated = random.integers(0, 5, (9, 1), np.int32), table.copy()
    np.add.at(updated, positions[:, 0], rows)
    yield Call("scatter_add", [table, positions, rows], [updated])


def pad(random: Random) -> Cases:
    x, y = normal(random, 3, 4), np.full((6, 9), 7, np.float32)
    y[1:4, 2::2] = x
    yield Call("pad", [x, f32(7)], [y])


def tile(random: Random) -> Cases:
    x = normal(random, 3, 5)
    yield Call("tile", [x], [np.tile(x, (2, 4))])


def transpose(random: Random) -> Cases:
    x = normal(random, 3, 17, 2, 9)
    yield Call("transpose", [x], [x.transpose(3, 0, 2, 1)])


def reverse(random: Random) -> Cases:
    x = random.integers(-99, 99, (4, 3, 11), np.int32)
    yield Call("reverse", [x], [x[::-1, :, ::-1]])


def slice_and_join(random: Random) -> Cases:
    x, y = normal(random, 8, 9), normal(random, 3, 2)
    yield Call("slice_and_join", [x, y], [np.hstack([y, x[1::3, 1::2]])])
