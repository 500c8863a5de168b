import math

import numpy as np
from prepare.plan import Call

from .support import Cases, Random, f32, normal


def exponential(random: Random) -> Cases:
    x = normal(random, 67, scale=2)
    erf = f32([math.erf(value) for value in x])
    yield Call("exponential", [x], [np.exp(x), np.exp2(x), np.expm1(x), np.tanh(x), erf])


def logarithmic(random: Random) -> Cases:
    x = np.exp(normal(random, 67, scale=3))
    yield Call("logarithmic", [x], [np.log(x), np.log2(x), np.log1p(x), np.sqrt(x), x**-0.5])


def trigonometric(random: Random) -> Cases:
    x = f32(random.uniform(-3, 3, 67))
    # Vulkan allows its sine and cosine an error of 2^-11.
    yield Call("trigonometric", [x], [np.sin(x), np.cos(x), np.arctan(x)], absolute=2**-11)


def rounding(_: Random) -> Cases:
    x = f32(np.arange(-33, 34) / 4)
    halves_away = np.copysign(np.floor(abs(x) + 0.5), x)
    yield Call("rounding", [x], [np.floor(x), np.ceil(x), halves_away, np.rint(x), abs(x)])


def binary(random: Random) -> Cases:
    x, y = f32(random.uniform(0.1, 4, 67)), normal(random, 67)
    yield Call("binary", [x, y], [x**y, np.arctan2(y, x), y / x, np.minimum(x, y)])


def remainder(_: Random) -> Cases:
    x, y = f32(np.arange(-33, 34) + 0.25), np.full(67, 3, np.float32)
    yield Call("remainder", [x, y], [np.fmod(x, y)])


def integer(random: Random) -> Cases:
    x, y = random.integers(-(2**31), 2**31, 67, np.int32), random.integers(1, 32, 67, np.int32)
    rest = np.fmod(x, y)
    zeros = np.array([32 - int(value).bit_length() for value in y], np.int32)
    yield Call("integer", [x, y], [(x - rest) // y, rest, x << y, x >> y, x ^ y, zeros])
