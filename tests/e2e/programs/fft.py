import numpy as np
from prepare.plan import Call

from .support import Cases, Random, f32, normal


def real(random: Random) -> Cases:
    signal = normal(random, 3, 16)
    spectrum = np.fft.rfft(signal)
    yield Call("real_fft", [signal], [f32(spectrum.real), f32(spectrum.imag)], absolute=1e-4)
