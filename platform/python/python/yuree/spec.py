"""What a model says of one input or result."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yuree.errors import InputError


@dataclass(frozen=True, slots=True)
class Spec:
    """An input or a result. Its `shape` and `dtype` are `None` where the module records none."""

    name: str
    """Empty if it has none."""
    shape: tuple[int | str | None, ...] | None
    """A dynamic size is its name, or else `None`."""
    dtype: np.dtype[Any] | None
    scale: float | None
    """If it is quantised, an element `q` stands for `scale * (q - zero_point)`."""
    zero_point: int | None
    is_number: bool = field(repr=False)
    """Whether it is a plain number, not an array."""
    has_sign: bool = field(repr=False)
    """Whether the model says if its integers are signed. If not, either kind is taken."""

    def quantise(self, reals: ArrayLike) -> NDArray[Any]:
        """The elements nearest to `reals`, with halves away from zero as in TensorFlow Lite.

        Real numbers for a model of floats are only converted.
        """
        if self.dtype is None or (self.scale is None and self.dtype.kind in "biu"):
            raise InputError(f"`{self.name}` has no scale: give its elements as they are")
        if self.scale is None:
            return np.asarray(reals, self.dtype)
        with np.errstate(over="ignore"):
            steps = np.asarray(reals, np.float32) / np.float32(self.scale)
        steps = np.nan_to_num(np.asarray(steps, np.float64))
        whole = np.trunc(steps + np.copysign(0.5, steps)) + (self.zero_point or 0)
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(whole, limits.min, limits.max), self.dtype)

    def dequantise(self, elements: ArrayLike) -> NDArray[np.float32]:
        """The real numbers that `elements` stand for."""
        steps = np.asarray(elements, np.float32) - np.float32(self.zero_point or 0)
        return np.asarray(steps * np.float32(self.scale or 1))


def as_argument(spec: Spec, index: int, value: object) -> object:
    """What the runtime takes for `value`. Python's own numbers get the input's type; arrays must
    have it already, since a conversion would be a hidden copy and might lose values."""
    subject = f"the input `{spec.name}`" if spec.name else f"input {index}"
    wanted = spec.dtype
    if wanted is None:
        return value if value is None or isinstance(value, bytes) else np.asarray(value)
    try:
        array = np.asarray(value)
        is_plain = isinstance(value, list | tuple | int | float | complex) or spec.is_number
        if is_plain and _may_become(array, wanted):
            array = array.astype(wanted)
    except ValueError as error:
        raise InputError(f"{subject}: {error}") from None
    is_other_sign = array.dtype.kind in "iu" and array.itemsize == wanted.itemsize
    if array.dtype.newbyteorder("=") != wanted and (spec.has_sign or not is_other_sign):
        advice = "its spec's quantise()" if spec.scale else f"astype(numpy.{wanted})"
        raise InputError(
            f"{subject} must hold {wanted}, but holds {array.dtype}: convert it with {advice}"
        )
    if not spec.is_number:
        return array
    if array.shape:
        raise InputError(f"{subject} must be one number, but has the shape {array.shape}")
    return array.view(wanted).item()


def _may_become(array: NDArray[Any], wanted: np.dtype[Any]) -> bool:
    if array.size == 0:
        return True
    if wanted.kind not in "biu":
        return array.dtype.kind in ("biufc" if wanted.kind == "c" else "biuf")
    if array.dtype.kind in "biu" and not np.array_equal(array.astype(wanted), array):
        raise ValueError(f"its values do not all fit in {wanted}")
    return array.dtype.kind in "biu"
