import numpy as np
from prepare.plan import Call

from .support import Cases, Random, normal


def collatz(_: Random) -> Cases:
    for start in (1, 6, 7):
        n, steps = start, 0
        while n > 1:
            n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
        yield Call("collatz", [np.int32(start)], [np.int32(steps)])


def repeat(random: Random) -> Cases:
    matrix, start = normal(random, 4, 4, scale=0.4), normal(random, 4)
    for times in (0, 1, 6):
        yield Call(
            "repeat", [matrix, start, times], [np.linalg.matrix_power(matrix, times) @ start]
        )


def call_after_a_failure(random: Random) -> Cases:
    x = normal(random, 4)
    yield Call("guarded", [x, 0], fails=True)
    yield Call("guarded", [x, 1], [-x])
