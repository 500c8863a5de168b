import numpy as np
from prepare.plan import Array, Call

from .support import Cases, Random, normal


def abs_(random: Random) -> Cases:
    for shape in [(1, 1), (2, 3), (130, 65)]:
        x = normal(random, *shape)
        yield Call("abs", [x], [abs(x)])


def abs_of_nothing(_: Random) -> Cases:
    x = np.zeros((0, 4), np.float32)
    yield Call("abs", [x], [x])


def add(random: Random) -> Cases:
    for shape in [(1, 3, 1), (9, 3, 70)]:
        x, y = random.integers(-(2**31), 2**31, (2, *shape), np.int32)
        yield Call("add", [x, y], [x + y])


def wrong_shape_is_refused(_: Random) -> Cases:
    x = np.zeros((2, 4, 2), np.int32)
    yield Call("add", [x, x], fails=True)


def select_scalar(random: Random) -> Cases:
    yield select("select_scalar", random, normal(random, 5, 7), (), 0)


def select_vector(random: Random) -> Cases:
    yield select("select_vector", random, normal(random, 5, 7), (9,), 0)


def select_high_rank(random: Random) -> Cases:
    yield select("select_high_rank", random, normal(random, 3, 6, 4), (2, 5), 1)


def select_negative_dimension(random: Random) -> Cases:
    yield select("select_negative_dimension", random, normal(random, 3, 2, 8), (5,), -1)


def select(function: str, random: Random, x: Array, shape: tuple[int, ...], axis: int) -> Call:
    indices = random.integers(0, x.shape[axis], shape, np.int32)
    return Call(function, [x, indices], [x.take(indices, axis)])
