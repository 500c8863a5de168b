import numpy as np
from prepare.plan import Array, Call

from .support import Cases, Random, f32, normal, sigmoid


def static(random: Random) -> Cases:
    sequence, weights = normal(random, 3, 2, 5), normal(random, 14, 32, scale=0.5)
    hidden, cell = unroll(sequence, weights)
    yield Call("static", [*sequence, weights], [hidden[-1], cell])


def dynamic(random: Random) -> Cases:
    for steps in (1, 9):
        sequence, weights = normal(random, steps, 2, 5), normal(random, 14, 32, scale=0.5)
        yield Call("dynamic", [sequence, weights], unroll(sequence, weights))


def unroll(sequence: Array, weights: Array) -> tuple[Array, Array]:
    hidden, cell = [f32(np.zeros((2, 8)))], f32(np.zeros((2, 8)))
    for x in sequence:
        i, f, g, o = np.split(x @ weights[:5] + hidden[-1] @ weights[5:13] + weights[13], 4, 1)
        cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
        hidden.append(sigmoid(o) * np.tanh(cell))
    return np.stack(hidden[1:]), cell
