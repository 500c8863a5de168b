"""The fixed-point arithmetic that defines TensorFlow Lite's quantised results.

`Qn` is a 32-bit number with `n` bits before the point. Which roundings are made, and in what order,
is part of each function's meaning.
"""

import math

import numpy as np

from .scalars import Array, Operand, Scalar, known, leading_zeros, select

ONE = 2**31 - 1


def multipliers(reals: Array | float) -> tuple[Array, Array]:
    """Each real number as a 31-bit multiplier and the right shift that follows it."""
    if not np.all(np.abs(reals) < 2**30):
        raise ValueError("its scales are too far apart")
    fractions, exponents = np.frexp(np.asarray(reals, np.float64))
    scaled = np.floor(fractions * 2**31 + 0.5)
    scaled, exponents = np.where(scaled == 2**31, 2**30, scaled), exponents + (scaled == 2**31)
    vanishes = exponents < -31
    shifts = np.where(vanishes, 62, 31 - exponents)
    return np.where(vanishes, 0, scaled).astype(np.int32), shifts.astype(np.uint8)


def multiplier(real: float) -> tuple[int, int]:
    factor, shift = multipliers(real)
    return int(factor), int(shift)


def shortened(factors: Array, shifts: Array) -> tuple[Array, Array]:
    """The 15-bit multipliers that 64-bit sums get."""
    if np.any(shifts <= 16):
        raise ValueError("its scales are too far apart")
    return np.minimum((factors.astype(np.int64) + 2**15) >> 16, 2**15 - 1).astype("i4"), shifts - 16


def rescale_once(x: Scalar, factor: Operand, shift: Operand) -> Scalar:
    """`x * factor / 2**shift`, with ties rounded up."""
    total, amount = rounded_product(x, factor, shift)
    return (total >> amount).to(np.int32)


def rescale(x: Scalar, factor: Operand, shift: Operand) -> Scalar:
    """Rounds the product to 31 bits with ties up, and then the rest with ties away from zero.

    vmla's lifter knows this sequence of instructions as one step.
    """
    total, amount = rounded_product(x, factor, shift)
    nudged = select(x >= 0, total.like(2**30), -(2**30)) + total
    return (select(x.like(shift).to(np.int32) > 31, nudged, total) >> amount).to(np.int32)


def rounded_product(x: Scalar, factor: Operand, shift: Operand) -> tuple[Scalar, Scalar]:
    amount = x.like(shift).to(np.int64)
    half = (known(1, np.uint64) << amount.to(np.uint64)) >> 1
    return x.to(np.int64) * x.like(factor).to(np.int64) + half.to(np.int64), amount


def scale(x: Scalar, real: float) -> Scalar:
    """Multiplies by a real number."""
    product = rescale(x, *multiplier(abs(real)))
    return -product if real < 0 else product


def times(x: Scalar, other: Operand) -> Scalar:
    """`Qm` by `Qn` gives `Q(m + n)`."""
    return rescale_once(x, other, 31)


def shift_right(x: Scalar, amount: int) -> Scalar:
    """With ties away from zero."""
    if not amount:
        return x
    # Halved first, so that the sum cannot overflow.
    halves = (x - (x < 0).to(x.dtype)) >> (amount - 1)
    return (halves >> 1) + (halves & 1)


def shift_left(x: Scalar, amount: int) -> Scalar:
    """It saturates."""
    most = ONE >> amount
    return select(x > most, x.like(ONE), x.maximum(-most - 1) << amount)


def fixed(real: float, integer_bits: int = 0) -> int:
    return round(math.ldexp(real, 31 - integer_bits))


def exp_of_negative(x: Scalar, integer_bits: int) -> Scalar:
    """`Q0`: a series about -1/8, times a factor for each bit of the whole quarters."""
    quarter = 1 << (29 - integer_bits)
    rest = (x & (quarter - 1)) - quarter
    near = (rest << integer_bits) + fixed(1 / 8)
    square = times(near, near)
    higher = times(shift_right(times(square, square), 2) + times(square, near), fixed(1 / 3))
    centre = fixed(math.exp(-1 / 8))
    result = times(near + shift_right(higher + square, 1), centre) + centre
    for bit in range(min(integer_bits, 5) + 2):
        has_bit = ((rest - x) & (quarter << bit)) > 0
        result = select(has_bit, times(result, fixed(math.exp(-(2.0 ** (bit - 2))))), result)
    return select(x.equals(0), x.like(ONE), result)


def two_over_one_plus(x: Scalar) -> Scalar:
    """`Q2` from a `Q0` that is not negative, by three steps of Newton's method."""
    half = (x >> 1) + 2**30
    estimate = times(half, fixed(-32 / 17, 2)) + fixed(48 / 17, 2)
    for _ in range(3):
        # The error is at most 1/17, so the shift cannot overflow.
        estimate += times(estimate, fixed(1, 2) - times(half, estimate)) << 2
    return estimate


def reciprocal(x: Scalar) -> tuple[Scalar, Scalar]:
    """`1 / m` as `Q0` and `zeros`, for a positive integer `x = m * 2**(31 - zeros)`, `1 <= m < 2`."""
    zeros = leading_zeros(x)
    return shift_left(two_over_one_plus((x << zeros) & ONE), 1), zeros


def inverse_root(x: Scalar) -> tuple[Scalar, Scalar]:
    """`1 / sqrt(x)` as a multiplier and a shift, for an integer. Below 1 counts as 1."""
    # By powers of four, `x` is brought between 2**27 and 2**29.
    pairs = ((leading_zeros(x.maximum(1)) - 1) >> 1) - 1
    near = select(pairs < 0, x >> 2, x << (pairs.maximum(0) << 1))
    half, estimate = shift_right(near >> 1, 1), x.like(fixed(1, 3))
    for _ in range(5):
        cube = shift_left(times(times(estimate, estimate), estimate), 6)
        estimate = shift_left(times(estimate, fixed(1.5, 3)) - times(half, cube), 3)
    root, exponent = times(estimate, fixed(0.5**0.5)), 11 - pairs
    factor, shift = root << (-exponent).maximum(0), exponent.maximum(0) + 31
    return select(x > 1, factor, ONE), select(x > 1, shift, 31)
