"""Seeded inputs for a model that says nothing of the values that it expects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model import Port, Refusal
from .runtimes import Array

DTYPES: dict[str, Any] = {
    "i1": np.bool_,
    **{f"f{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"<u{bits // 8}" for bits in (8, 16, 32, 64)},
}


@dataclass(frozen=True)
class Style:
    is_tame: bool
    """Small positive numbers, which suit roots, logarithms, divisors and counts."""
    dynamic_size: int


# The next is tried when the model's runtime refuses one, or gives numbers that are not finite.
STYLES = [Style(False, 5), Style(True, 5), Style(False, 64), Style(True, 64)]


def generate(port: Port, style: Style, random: np.random.Generator) -> Array:
    if port.element not in DTYPES:
        raise Refusal(f"no values can be made for the input `{port.name}`")
    dtype = np.dtype(DTYPES[port.element])
    shape = [size if isinstance(size, int) else style.dynamic_size for size in port.dims]
    if dtype.kind == "f":
        values = random.uniform(0.1, 1, shape) if style.is_tame else random.normal(size=shape)
        return np.asarray(values, dtype)
    if dtype.kind == "b":
        least, most = 0, 1
    elif dtype.itemsize > 2:
        # These are mostly indices or masks.
        least, most = int(style.is_tame), 1
    elif style.is_tame:
        zero = port.quantisation[1] if port.quantisation else 0
        least, most = (min(zero + it, np.iinfo(dtype).max) for it in (1, 7))
    else:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.asarray(random.integers(least, most, shape, endpoint=True), dtype)
