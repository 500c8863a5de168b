"""Sums of products of a tensor and its weights, with their bias, rescale and activation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import fixed_point
from .kernels import Formula, Loops, Read, elementwise, nest
from .scalars import Array, Scalar, known
from .tensors import Value, constant, filled, reshape, transpose
from .weights import MOST_IN_PLACE, stored_as


def contract(outer: Loops, inner: Loops, reads: Sequence[Read], dtype: np.dtype[Any]) -> Value:
    """Sums the products of two tensors' elements, each less its zero point."""
    left, right = (value.zero_point for value, _ in reads)
    # Products of 16 bits fit 32, where they are cheaper.
    factor = dtype if dtype.kind == "f" else np.int32

    def formula(total: Scalar, a: Scalar, b: Scalar) -> Scalar:
        a, b = a.to(factor), b.to(factor)
        return total + ((a - left if left else a) * (b - right if right else b)).to(dtype)

    return nest(outer, inner, reads, formula, known(0, dtype))


@dataclass(frozen=True)
class Layer:
    """A product with weights whose last axes, `channels`, are the last of the result too."""

    x: Value
    weights: Value
    channels: Sequence[int]
    bias: Value | None
    gains: Array | None
    """What each channel's sum is multiplied by: for integers, to reach the result's scale."""
    is_wide: bool = False
    """Whether the kernel sums in 64 bits, and so rescales with a short multiplier."""

    def apply(
        self, outer: Loops, inner: Loops, axes: Sequence[str], taps: Sequence[str], finish: Formula
    ) -> Value:
        """`axes` index the input and `taps` the weights. `finish` takes each rescaled sum."""
        x, weights = self.x, self.weights
        dtype = x.dtype if x.is_float else self.sum_type()
        bias = reshape(self.bias, self.channels) if self.bias else filled((), 0, dtype)
        if x.zero_point and weights.constant is not None and bias.constant is not None:
            # The zero point's share of each sum is a constant.
            share = x.zero_point * self.centred_weights().sum(0).reshape(self.channels)
            x, bias = replace(x, quantisation=None), constant((bias.constant - share).astype(dtype))
        is_one_row = math.prod(outer.values()) == weights.shape[-1]
        is_depthwise = any(it.split()[0] == taps[-1] for it in axes)
        if is_one_row and not is_depthwise and weights.constant is not None:
            # Each result is then a dot product, whose terms are best side by side.
            weights = transpose(weights, [-1, *range(weights.rank - 1)])
            taps = [taps[-1], *taps[:-1]]
        sums = contract(outer, inner, [(x, axes), (weights, taps)], dtype)
        if self.gains is None:
            return elementwise(lambda it, b: finish(it + b if self.bias else it), sums, bias)
        gains = np.broadcast_to(self.gains, math.prod(self.channels)).reshape(self.channels)
        if x.is_float:
            return elementwise(lambda it, g, b: finish(it * g + b), sums, constant(gains), bias)
        factors, shifts = fixed_point.multipliers(gains)
        rescale = fixed_point.rescale
        if self.is_wide:
            rescale = fixed_point.rescale_once
            factors, shifts = fixed_point.shortened(factors, shifts)
        return elementwise(
            lambda it, b, factor, shift: finish(rescale(it + b.to(dtype), factor, shift)),
            *(sums, bias, constant(factors), constant(shifts)),
        )

    def centred_weights(self) -> Array:
        """A row for each term."""
        assert self.weights.constant is not None
        rows = self.weights.constant.reshape(-1, math.prod(self.channels))
        return rows.astype(np.int64) - self.weights.zero_point

    def sum_type(self) -> np.dtype[Any]:
        """64 bits only where a sum can need them."""
        bias = np.zeros(()) if self.bias is None else self.bias.constant
        if self.is_wide and self.weights.constant is not None and bias is not None:
            most = np.abs(self.centred_weights()).sum(0) * 2.0**16 + np.abs(bias.ravel())
            return np.dtype(np.int32 if most.max() < 2**31 else np.int64)
        return np.dtype(np.int64 if self.is_wide else np.int32)


def scales_of(weights: Value) -> Array:
    if weights.quantisation is None:
        raise ValueError("its weights are integers with no scale")
    return weights.quantisation.scales


def for_floats(x: Value, weights: Value, channels: Sequence[int], bias: Value | None) -> Layer:
    """Quantised weights stand for floats here. LiteRT would also round the input to bytes."""
    if weights.is_float:
        return Layer(x, weights, channels, bias, None)
    scales, zero = np.broadcast_to(scales_of(weights), math.prod(channels)), weights.zero_point
    if weights.constant is not None and weights.size > MOST_IN_PLACE and not zero:
        floats = stored_as(constant(weights.constant, np.float32), weights.dtype)
        return Layer(x, floats, channels, bias, scales)
    floats = elementwise(
        lambda it, scale: (it.to(np.float32) - zero) * scale,
        *(weights, constant(scales.reshape(channels))),
    )
    return Layer(x, floats, channels, bias, None)
