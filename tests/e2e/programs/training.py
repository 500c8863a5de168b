import numpy as np
from prepare.plan import Call

from .support import Cases, Random, normal


def loss_falls(random: Random) -> Cases:
    w1, w2 = normal(random, 3, 8, scale=0.4), normal(random, 8, scale=0.4)
    x = normal(random, 16, 3)
    target = np.sin(x[:, 0]) - x[:, 1] + x[:, 2] / 2
    yield Call("set_weights", [w1, w2])
    losses = []
    for _ in range(40):
        hidden = np.tanh(x @ w1)
        error = hidden @ w2 - target
        losses.append(error @ error)
        yield Call("step", [x, target], [losses[-1]], absolute=1e-4)
        w1 = w1 - 0.01 * x.T @ (np.outer(error, w2) * (1 - hidden**2))
        w2 = w2 - 0.01 * error @ hidden
    assert losses[-1] < losses[0] / 2
    yield Call("get_weights", [], [w1, w2], absolute=1e-4)
