import numpy as np
from prepare.plan import Call

from .support import Cases, Random, f32


def scalars(_: Random) -> Cases:
    for value in (0, 1, -2):
        yield Call("truth", [value], fails=value == 0)
        yield Call("falsehood", [value], fails=value != 0)


def all_true(_: Random) -> Cases:
    for dtype in (np.int8, np.int64, np.float32):
        yield Call("all_true", [np.array([1, -2, 3], dtype)])
        yield Call("all_true", [np.array([1, -2, 0], dtype)], fails=True)


def equal(random: Random) -> Cases:
    x = random.integers(1, 99, (30, 40), np.int32)
    last_differs = x.copy()
    last_differs[-1, -1] += 1 << 24
    yield Call("equal", [x, x])
    for other in (last_differs, x.reshape(40, 30), x.view(np.float32)):
        yield Call("equal", [x, other], fails=True)


def almost_equal(_: Random) -> Cases:
    x = f32([0, 1, 10, np.inf])
    yield Call("square_is_near", [x, f32([0.009, 1.1, 92, np.inf])])
    for wrong in ([0.02, 1, 100, np.inf], [0, 1, 90, np.inf], [0, np.nan, 100, np.inf]):
        yield Call("square_is_near", [x, f32(wrong)], fails=True)
    yield Call("square_is_near", [x, f32([0, 1, np.inf, np.inf])], fails=True)
