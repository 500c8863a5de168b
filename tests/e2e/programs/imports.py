import numpy as np
from prepare.plan import Call

from .support import Cases, Random, f32, normal


def project(random: Random) -> Cases:
    history = f32(np.arange(1, 9).reshape(2, 4))
    for rows in (1, 5, 2):
        x, row = normal(random, rows, 2), normal(random, 1, 4)
        yield Call("project", [x, row], [x @ history])
        history = np.vstack([history[1:], row])


def doublings(_: Random) -> Cases:
    start = np.array([3, -1], np.int32)
    for limit, count in [(4, 1), (100, 6)]:
        yield Call("doublings", [start, limit], [start << count, np.full(5, count, np.int32)])


def expect_near(_: Random) -> Cases:
    yield Call("expect_near", [f32([1, 2]), f32([1, 2.00005])])
    yield Call("expect_near", [f32([1, 2]), f32([1, 2.001])], fails=True)
