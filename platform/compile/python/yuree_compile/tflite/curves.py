"""Exponentials and sigmoids of quantised numbers, as the reference kernels approximate them."""

import math

import numpy as np

from . import scalars
from .fixed_point import (
    ONE,
    exp_of_negative,
    multiplier,
    rescale,
    shift_left,
    shift_right,
    two_over_one_plus,
)
from .kernels import Formula, evaluate, lookup
from .scalars import Array, Scalar, known, round_away, select
from .tensors import Value, constant


def logistic(x: Scalar) -> Scalar:
    return 1 / (scalars.exp(-x) + 1)


def to_fixed(x: Scalar, scale: float, integer_bits: int) -> tuple[Scalar, int]:
    """`x` steps of `scale` in fixed point, and the most steps that are taken to fit."""
    factor, shift = multiplier(min(scale * 2 ** (31 - integer_bits), 2**30 - 1))
    radius = math.floor((2**integer_bits - 1) * 2.0 ** (shift - integer_bits))
    return rescale(x, factor, shift), radius


def logistic8(x: Scalar, scale: float) -> Scalar:
    """In steps of 1/256 from -128, not yet clamped."""
    fixed, radius = to_fixed(x, scale, 4)
    above = shift_left(two_over_one_plus(exp_of_negative(-abs(fixed), 4)), 1)
    inside = shift_right(select(fixed < 0, ONE - above, above), 23) - 128
    return select(abs(x) < radius, inside, select(x > 0, x.like(127), -128))


def tanh8(x: Scalar, scale: float) -> Scalar:
    """In steps of 1/128, not yet clamped."""
    fixed, radius = to_fixed(x, scale, 4)
    # With one more integer bit, the same number stands for twice as much.
    above = shift_left(two_over_one_plus(exp_of_negative(-abs(fixed), 5)) - 2**29, 2)
    inside = shift_right(select(fixed < 0, -above, above), 24)
    return select(abs(x) < radius, inside, select(x > 0, x.like(127), -128))


def sigmoid_samples() -> Value:
    """The sigmoid in steps of 1/24, each raised by half of what its chord loses at the middle."""
    here, middle, following = (
        65536 / (1 + np.exp(-(np.arange(256) + it) / 24)) for it in (0, 0.5, 1)
    )
    samples = np.round(here + (middle - (here + following) / 2) / 2)
    return constant(np.append(samples[:-1], 65535), np.uint16)


SIGMOID = sigmoid_samples()


def gain(scale: float) -> tuple[int, int]:
    """The factor and the shift that take a 16-bit input to steps of 1 / (3 * 4096)."""
    exponent = math.log2(scale) + 12
    if round(exponent) in (0, 1) and abs(exponent - round(exponent)) < 1e-3:
        return 3 << round(exponent), 0
    factor, shift = scale * 3 * 4096, 0
    while factor <= 32767 / 2 and shift <= 30:
        factor, shift = factor * 2, shift + 1
    return int(factor), shift


def sigmoid_between(
    x: Scalar, factor: int, shift: int, bits: int, top: int
) -> tuple[Scalar, Scalar]:
    """Whether `x` is negative, and the sigmoid of its magnitude with `16 + bits` bits."""
    x = (x * factor + (1 << shift >> 1)) >> shift
    size = abs(x)
    index = (size >> bits).minimum(254)
    low, high = (lookup(SIGMOID, it).to(np.int32) for it in (index, index + 1))
    between = (low << bits) + (size & ((1 << bits) - 1)) * (high - low)
    return x < 0, select(size < 255 << bits, between, top << bits)


def logistic16(x: Scalar, factor: int, shift: int) -> Scalar:
    """In steps of 2**-15."""
    is_negative, above = sigmoid_between(x, factor, shift, 9, 65534)
    return (select(is_negative, (2**25 - 1) - above, above) + 2**9) >> 10


def tanh16(x: Scalar, factor: int, shift: int) -> Scalar:
    """In steps of 2**-15, from `tanh(x) = 2 * sigmoid(2 * x) - 1`."""
    is_negative, above = sigmoid_between(x, factor, shift, 8, 65535)
    return (select(is_negative, (2**23 - 1) - above, above - 2**23) + 2**7) >> 8


def sampled(
    function: Formula, scale: float, zero: int, result_scale: float, result_zero: int
) -> Value:
    """513 samples of a function between 16-bit numbers, for `interpolate`. All is in `float32`."""

    def span(scale: float, zero: int) -> Array:
        return np.array([-32768 - zero, 32767 - zero], np.float32) * np.float32(scale)

    (least, most), (low, high) = span(scale, zero), span(result_scale, result_zero)
    step, steps_per_unit = (most - least) / np.float32(512), np.float32(65536) / (high - low)
    places = known(np.arange(513), np.float32) * step + least

    def formula() -> Scalar:
        here, middle = (round_away(function(it) * steps_per_unit) for it in (places, halfway))
        following = function(known(np.arange(1, 514), np.float32) * step + least) * steps_per_unit
        # As in `sigmoid_samples`, half of the chord's error moves to its start.
        excess = round_away((round_away((following + here) / 2) - middle) / 2)
        last = round_away(function(known(most)) * steps_per_unit)
        return select(known(np.arange(513) < 512), here - excess, last)

    halfway = places + step / np.float32(2)
    return constant(np.nan_to_num(evaluate(formula)).clip(-32768, 32767), np.int16)


def interpolate(table: Value, x: Scalar) -> Scalar:
    index = (x >> 7) + 256
    low, high = (lookup(table, it).to(np.int32) for it in (index, index + 1))
    return low + (((high - low).to(np.int16).to(np.int32) * (x & 127) + 64) >> 7)
