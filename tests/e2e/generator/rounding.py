"""How far a right answer may be from the oracle's.

One operator's rounding grows or shrinks in the next. So a chain is also run with each rounded value
nudged, and its tolerance is how far that moves the result. A case that moves far has no answer.
"""

from dataclasses import dataclass, replace

import numpy as np

from .tensors import Array, Random, Tensor

# The oracle's own run, one nudged up, one nudged down, and the rest nudged either way.
RUNS = 6
# Past these, a tolerance could hide a fault.
MOST_STEPS = {"qint8": 3, "quint8": 3, "qint16": 32}
MOST_WIDENING = 100


@dataclass
class Nudge:
    random: Random
    run: int
    ulps: int

    def directions(self, values: Array) -> Array:
        if self.run < 3:
            return np.full(values.shape, [0, 1, -1][self.run])
        return np.asarray(self.random.choice([-1, 1], values.shape))

    def floats(self, values: Array) -> Array:
        if not self.ulps or values.dtype.kind != "f":
            return values
        epsilon = max(float(np.finfo(values.dtype).eps), 2.0**-23)
        return np.asarray(
            values * (1 + self.ulps * epsilon * self.directions(values)), values.dtype
        )

    def integers(self, values: Array, steps: int) -> Array:
        if not steps or values.dtype.kind not in "iu":
            return values
        limits = np.iinfo(values.dtype)
        # Its own numbers, so that an operator's `steps` do not change what else is drawn.
        directions = replace(self, random=np.random.default_rng(self.run)).directions(values)
        moved = np.clip(values + steps * directions, limits.min, limits.max)
        return np.asarray(moved, values.dtype)


def least_tolerance(result: Tensor) -> tuple[float, float]:
    """Absolute and relative."""
    return {"float16": (2e-3, 4e-3)}.get(result.kind, (1e-5, 1e-4) if result.is_float else (0, 0))


def distance(result: Tensor, expected: Array, other: Array) -> float:
    """The absolute tolerance that `other` needs, beyond the relative one."""
    if expected.shape != other.shape:
        return np.inf
    differs = (expected != other) & ~(np.isnan(expected) & np.isnan(other))
    expected, other = (it[differs].astype(np.longdouble) for it in (expected, other))
    excess = np.abs(expected - other) - least_tolerance(result)[1] * np.abs(expected)
    return float(np.nan_to_num(excess, nan=np.inf).max(initial=0))


def tolerance(result: Tensor, case: str) -> tuple[float, float] | None:
    """Absolute and relative, unless rounding leaves the answer open."""
    expected, *nudged = result.values[case]
    moved = max(distance(result, expected, it) for it in nudged)
    absolute, relative = least_tolerance(result)
    if result.is_float:
        return (absolute + 2 * moved, relative) if moved <= MOST_WIDENING * absolute else None
    return (moved, 0) if moved <= MOST_STEPS.get(result.kind, 0) else None


def agree(result: Tensor, case: str, second_opinion: Array) -> bool:
    """Whether another oracle differs by no more than rounding."""
    gap = distance(result, result.value(case), second_opinion)
    if result.is_quantised:
        return bool(gap <= 3 * 256 ** (result.dtype.itemsize - 1))
    return gap <= MOST_WIDENING * least_tolerance(result)[0]
