"""What an operator's lowering is given, and the table of those lowerings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..model import Refusal
from . import fixed_point
from .file import Operator
from .scalars import Scalar, known, round_away, tanh
from .schema import Activation
from .tensors import Shape, Value

if TYPE_CHECKING:
    from .importer import Importer

Lowering: TypeAlias = Callable[["Node"], Value | Sequence[Value]]

LOWERINGS: dict[str, Lowering] = {}

BOUNDS = {
    Activation.NONE: (-math.inf, math.inf),
    Activation.RELU: (0, math.inf),
    Activation.RELU_N1_TO_1: (-1, 1),
    Activation.RELU6: (0, 6),
}


def lowers(*names: str) -> Callable[[Lowering], Lowering]:
    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(names, lowering))
        return lowering

    return register


@dataclass(frozen=True)
class Node:
    """An operator with the values of its inputs."""

    operator: Operator
    values: Sequence[Value | None]
    importer: "Importer"

    @property
    def name(self) -> str:
        return self.operator.name

    @property
    def options(self) -> SimpleNamespace:
        return self.operator.options

    @property
    def inputs(self) -> list[Value]:
        return [it for it in self.values if it]

    @property
    def output(self) -> Value:
        """The type and the quantisation of its first result."""
        tensor = self.operator.outputs[0]
        return Value((), tensor.dtype, quantisation=tensor.quantisation)

    def optional(self, index: int) -> Value | None:
        return self.values[index] if index < len(self.values) else None

    def __getitem__(self, index: int) -> Value:
        value = self.optional(index)
        if value is None:
            raise ValueError(f"its input {index} is missing")
        return value

    def integers(self, index: int) -> list[int]:
        """An input that must not depend on the model's inputs."""
        array = self[index].constant
        if array is None:
            raise Refusal(f"its input {index} is known only at run time, but must be a constant")
        return [int(it) for it in array.flat]

    def shape(self, index: int) -> Sequence[int]:
        """An input that gives the result's shape. If it is no constant, the file's shape holds."""
        is_known = self[index].constant is not None
        return self.integers(index) if is_known else self.declared_shape()

    def declared_shape(self) -> Shape:
        result = self.operator.outputs[0]
        if result.is_dynamic:
            raise Refusal("the shape of its result is known only at run time")
        return result.shape

    def finish(self, x: Scalar) -> Scalar:
        """An element of the result, after any fused activation."""
        return activate(x, getattr(self.options, "activation", Activation.NONE), self.output)

    def requantise(self, x: Scalar, real: float) -> Scalar:
        """As `finish`, for an integer that `real` takes to the result's scale."""
        return self.finish(fixed_point.scale(x, real) + self.output.zero_point)


def activate(x: Scalar, activation: int, output: Value) -> Scalar:
    if activation == Activation.TANH and x.is_float:
        return tanh(x)
    if activation not in BOUNDS:
        raise Refusal(f"its fused activation, number {activation}, is not supported")
    return bound(x, *BOUNDS[Activation(activation)], output)


def bound(x: Scalar, low: float, high: float, output: Value) -> Scalar:
    """Clamps between two real numbers and, if `output` is quantised, to its type."""
    if output.is_quantised:
        limits = (quantise(known(it, np.float32), output).to(np.int32) for it in (low, high))
        return x.clamp(*limits).to(output.dtype)
    x = x if low == -math.inf else x.maximum(low)
    return (x if high == math.inf else x.minimum(high)).to(output.dtype)


def saturate(x: Scalar, dtype: np.dtype[np.generic] | type[np.generic]) -> Scalar:
    """Clamps an `int32` to the range of `dtype`."""
    limits = np.iinfo(np.dtype(dtype).name)
    return x.clamp(limits.min, limits.max) if limits.bits < 32 else x


def centred(x: Scalar, tensor: Value) -> Scalar:
    """An element of `tensor` as an `int32`, less the zero point."""
    return x.to(np.int32) - tensor.zero_point


def dequantise(x: Scalar, tensor: Value) -> Scalar:
    return centred(x, tensor).to(np.float32) * tensor.scale


def quantise(x: Scalar, tensor: Value) -> Scalar:
    return quantise_steps(x / tensor.scale, tensor)


def quantise_steps(steps: Scalar, tensor: Value) -> Scalar:
    """From a float that counts steps of the tensor's scale."""
    limits, zero = np.iinfo(tensor.dtype), tensor.zero_point
    # The greatest float that an `int32` holds.
    most = min(limits.max - zero, 2**31 - 128)
    return (round_away(steps).clamp(limits.min - zero, most).to(np.int32) + zero).to(tensor.dtype)
