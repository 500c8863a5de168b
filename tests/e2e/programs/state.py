import numpy as np
from prepare.plan import Call

from .support import Cases, Random, normal


def accumulate(random: Random) -> Cases:
    total = np.zeros(5, np.float32)
    for x in normal(random, 4, 5):
        yield Call("read_total", [], [total])
        yield Call("accumulate", [x])
        total = total + x
    yield Call("read_total", [], [total])


def each_case_starts_afresh(_: Random) -> Cases:
    yield Call("read_total", [], [np.zeros(5, np.float32)])


def keep_an_input(random: Random) -> Cases:
    for length in (3, 100, 1):
        x = random.integers(-99, 99, length, np.int32)
        yield Call("keep", [x])
        yield Call("accumulate", [normal(random, 5)])
        yield Call("square_kept", [], [x * x])


def ring_buffer(random: Random) -> Cases:
    rows = np.concatenate([np.zeros((4, 3), np.float32), normal(random, 11, 3)])
    for oldest, newest in zip(rows[:-4], rows[4:], strict=True):
        yield Call("ring_push", [newest], [oldest])


def sliding_window(random: Random) -> Cases:
    signal = np.concatenate([np.zeros((4, 2), np.float32), normal(random, 12, 2)])
    taps = normal(random, 6)
    for end in range(6, 17, 2):
        yield Call("slide", [signal[end - 2 : end], taps], [taps @ signal[end - 6 : end]])
