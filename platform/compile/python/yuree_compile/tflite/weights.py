"""Large float weights that the file stores in fewer bits stay so in the module."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import text
from .kernels import elementwise
from .scalars import Array, Scalar, select
from .tensors import Value, constant, hidden

# Up to this many elements, weights are stored as floats and used in place.
MOST_IN_PLACE = 1 << 14


def stored_as(floats: Value, dtype: np.dtype[Any]) -> Value:
    """A constant of `float32`, each element of which `dtype` holds exactly."""
    return replace(floats, loader=lambda array: widen_at_load(array.astype(dtype)))


def widen_at_load(narrow: Array) -> str:
    """Declares a global that holds `narrow` as `float32`, and loads it."""
    is_half = narrow.dtype == np.float16
    stored, name = constant(narrow.view(np.int16) if is_half else narrow), text.fresh("@")
    with text.block() as body:
        widen = from_half if is_half else lambda x: x.to(np.float32)
        # The compiler would widen what it can see.
        wide = elementwise(widen, hidden(stored))
        text.write(f"util.global.store {wide.name}, {name} : {wide.type}", "util.return")
    text.declare(f"util.global private {name} : {wide.type}", "util.initializer {", *body, "}")
    return text.define(f"util.global.load immutable {name} : {wide.type}")


def from_half(half: Scalar) -> Scalar:
    """From the bits of a `float16`, as not every driver has that type."""
    bits = half.to(np.int32)
    magnitude = bits & 0x7FFF
    # The exponent's bias goes from 15 to 127, and that of infinity and NaN to the top.
    bias = select(magnitude < 0x7C00, bits.like(127 - 15), 255 - 31)
    normal = ((magnitude << 13) + (bias << 23)).bitcast(np.float32)
    size = select(magnitude < 0x400, magnitude.to(np.float32) * 2.0**-24, normal)
    return select(bits < 0, -size, size)
