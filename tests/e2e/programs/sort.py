import numpy as np
from prepare.plan import Call

from .support import Cases, Random, normal


def rows(random: Random) -> Cases:
    keys, columns = normal(random, 3, 21), np.tile(np.arange(21, dtype=np.int32), (3, 1))
    yield Call("sort_rows", [keys, columns], [np.sort(keys), keys.argsort().astype(np.int32)])
