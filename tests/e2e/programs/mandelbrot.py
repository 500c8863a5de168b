import numpy as np
from prepare.plan import Call

from .support import Cases, Random, f32


def whole_set(_: Random) -> Cases:
    # The grid is fixed: a point on the set's very edge would count the rounding errors.
    real, imaginary = map(f32, np.meshgrid(np.linspace(-1.9, 0.7, 31), np.linspace(-1.1, 1.2, 23)))
    zeros = np.zeros(real.shape, np.int32)
    z, counts = np.zeros(real.shape, complex), zeros
    for _step in range(16):
        inside = abs(z) <= 2
        z, counts = np.where(inside, z * z + real + 1j * imaginary, z), counts + inside
    yield Call("escape_times", [real, imaginary, zeros, 16], [counts])
