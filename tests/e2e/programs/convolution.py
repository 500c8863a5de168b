import numpy as np
from prepare.plan import Call

from .support import Cases, Random, convolve, depthwise, normal, patches


def valid(random: Random) -> Cases:
    x, w = normal(random, 2, 7, 6, 3), normal(random, 3, 2, 3, 5)
    yield Call("valid", [x, w], [convolve(patches(x, (3, 2)), w)])


def strided_padded(random: Random) -> Cases:
    x, w = normal(random, 1, 9, 8, 4), normal(random, 3, 3, 4, 8)
    windows = patches(x, (3, 3), stride=(2, 3), padding=((1, 1), (0, 1)))
    yield Call("strided_padded", [x, w], [convolve(windows, w)])


def dilated(random: Random) -> Cases:
    x, w = normal(random, 1, 10, 9, 2), normal(random, 3, 2, 2, 4)
    yield Call("dilated", [x, w], [convolve(patches(x, (3, 2), dilation=(2, 3)), w)])


def depthwise_padded(random: Random) -> Cases:
    x, w = normal(random, 2, 6, 5, 8), normal(random, 3, 3, 1, 8)
    windows = patches(x, (3, 3), padding=((1, 1), (1, 1)))
    yield Call("depthwise_padded", [x, w], [depthwise(windows, w)])


def depthwise_strided_dilated(random: Random) -> Cases:
    x, w = normal(random, 1, 11, 10, 5), normal(random, 3, 2, 1, 5)
    windows = patches(x, (3, 2), stride=(2, 2), dilation=(2, 2))
    yield Call("depthwise_strided_dilated", [x, w], [depthwise(windows, w)])


def quantised(random: Random) -> Cases:
    x, w = (random.integers(-128, 128, shape, np.int8) for shape in [(1, 6, 6, 4), (3, 3, 4, 6)])
    y = convolve(patches(x.astype(np.int32) + 7, (3, 3)), w.astype(np.int32) - 3)
    yield Call("quantised", [x, w], [y])
