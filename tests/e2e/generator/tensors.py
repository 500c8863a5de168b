"""Tensors, and the values that each case feeds a model."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Random: TypeAlias = np.random.Generator
Shape: TypeAlias = tuple[int, ...]

# A kind is NumPy's name for an element type, after a `q` if it is quantised.
FLOAT, BOOL = "float32", "bool"

# What a case mixes into ordinary floats. Integers have only the first two cases.
SPECIAL_FLOATS: dict[str, list[float]] = {
    "typical": [],
    "edges": [
        sign * it
        for it in (0, 0.001, 0.5, 1, 1.5, 2, 2.5, 3, 6, 20, 100, 127.5)
        for sign in (1.0, -1.0)
    ],
    "extremes": [sign * it for it in (1e-10, 200, 1e4, 3e9, 1e15) for sign in (1, -1)],
    "masked": [-np.inf],
    "infinite": [np.inf, -np.inf],
    "nan": [np.nan],
}


@dataclass(eq=False)
class Tensor:
    kind: str
    shape: Shape = ()
    # One for the whole tensor, or one for each index along `scale_axis`.
    scales: list[float] = field(default_factory=list)
    zero_point: int = 0
    scale_axis: int = 0
    constant: Array | None = None
    # The file's own name for its type, if NumPy has none.
    stored_as: str | None = None
    # Whether an operator keeps its state there.
    is_state: bool = False
    # For each case, the oracle's value, and then some that rounding could have led to instead.
    values: dict[str, list[Array]] = field(default_factory=dict)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self.kind)

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def is_quantised(self) -> bool:
        return self.kind.startswith("q")

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def scale(self) -> float:
        return self.scales[0]

    def value(self, case: str, run: int = 0) -> Array:
        return self.values[case][run] if self.constant is None else self.constant

    def like(self, shape: Shape = ()) -> "Tensor":
        return Tensor(self.kind, shape, self.scales, self.zero_point)


def dtype_of(kind: str) -> np.dtype[Any]:
    return np.dtype(kind.removeprefix("q"))


def sample(random: Random, tensor: Tensor, case: str, least: float | None = None) -> Array:
    """Values for one case. The typical ones, and a quantised tensor's, are at least `least`."""
    if tensor.kind == BOOL:
        return np.asarray(random.random(tensor.shape) < 0.5)
    if tensor.is_float:
        values = np.asarray(random.normal(0, 2, tensor.shape))
        values = values if least is None else np.abs(values) + least
        special = SPECIAL_FLOATS[case]
        share = 0.7 if case == "edges" else 0.1
    else:
        limits = np.iinfo(tensor.dtype)
        low, high = limits.min, limits.max
        if least is not None:
            low = min(high, tensor.zero_point + int(np.ceil(least / (tensor.scales or [1])[0])))
        if limits.bits > 8 and not tensor.is_quantised and case == "typical":
            low, high = max(low, -100), 100
        values = np.asarray(random.integers(low, high, tensor.shape, tensor.dtype, endpoint=True))
        near = [tensor.zero_point + step for step in (-2, -1, 0, 1, 2)]
        edges = [low, low + 1, high - 1, high, high // 2, high // 2 + 1, *near]
        special = [it for it in edges if low <= it <= high and case == "edges"]
        share = 0.4
    with np.errstate(over="ignore"):
        values = np.array(values, tensor.dtype)
        if special:
            chosen = random.choice(np.array(special, tensor.dtype), tensor.shape)
            values = np.where(random.random(tensor.shape) < share, chosen, values)
    return values
