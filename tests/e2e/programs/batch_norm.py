import numpy as np
from prepare.plan import Call

from .support import Cases, Random, f32, normal


def inference(random: Random) -> Cases:
    x, (scale, offset, mean) = normal(random, 2, 5, 3, 6), normal(random, 3, 6)
    variance = f32(random.uniform(0.1, 2, 6))
    y = (x - mean) / np.sqrt(variance + 1e-3) * scale + offset
    yield Call("inference", [x, scale, offset, mean, variance], [y])


def training(random: Random) -> Cases:
    x, (scale, offset) = normal(random, 16, 6), normal(random, 2, 6)
    y = (x - x.mean(0)) / np.sqrt(x.var(0) + 1e-3) * scale + offset
    yield Call("training", [x, scale, offset], [y, x.mean(0), x.var(0)])
