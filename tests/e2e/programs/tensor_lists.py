import numpy as np
from prepare.plan import Call

from .support import Cases, Random, normal


def from_tensor_and_get(random: Random) -> Cases:
    rows = normal(random, 3, 5)
    for index in range(3):
        yield Call("pick", [rows, index], [rows[index]])
    for index in (-1, 3):
        yield Call("pick", [rows, index], fails=True)


def set_and_stack(random: Random) -> Cases:
    for shape in [(1, 1), (6, 7)]:
        rows = normal(random, *shape)
        yield Call("running_sums", [rows, len(rows)], [rows.cumsum(0)])
    yield Call("running_sums", [normal(random, 0, 4), 0], fails=True)


def reserve_and_concat(random: Random) -> Cases:
    a, b = normal(random, 3), normal(random, 8)
    yield Call("concat_pair", [a, b, 2], [np.concatenate([a, b])])
    # The list is too short for the pair, or keeps an element that was never set.
    for length in (1, 3, -1):
        yield Call("concat_pair", [a, b, length], fails=True)


def stack_needs_equal_shapes(random: Random) -> Cases:
    rows = normal(random, 2, 3)
    yield Call("stack_pair", [*rows, 2], [rows])
    yield Call("stack_pair", [rows[0], normal(random, 4), 2], fails=True)


def elements_are_values(random: Random) -> Cases:
    rows = normal(random, 2, 4)
    updated = rows[0].copy()
    updated[1:3] = 9
    yield Call("update_a_copy", [rows], [updated, rows])
