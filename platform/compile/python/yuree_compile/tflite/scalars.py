"""Arithmetic on one element. It is written as MLIR or, where all operands are known, done in NumPy.

So one formula serves as a kernel's body, to fold constants and to fill a table.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import text

Array: TypeAlias = NDArray[Any]
Number: TypeAlias = "int | float | np.generic"
Operand: TypeAlias = "Scalar | Number"


@dataclass(frozen=True, eq=False)
class Scalar:
    """A plain number beside one takes its type. Integers wrap."""

    dtype: np.dtype[Any]
    name: str = ""
    known: Array | None = None
    """If it is known, its value for every element at once."""

    __array_ufunc__ = None

    @property
    def type(self) -> str:
        return text.element_type(self.dtype)

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    def use(self) -> str:
        if self.known is None:
            return self.name
        return text.define(f"arith.constant {text.literal(self.known)} : {self.type}")

    def like(self, other: Operand) -> "Scalar":
        return other if isinstance(other, Scalar) else known(other, self.dtype)

    def to(self, dtype: DTypeLike) -> "Scalar":
        """As C converts: floats are truncated, and integers wrap."""
        target = np.dtype(dtype)
        if target == self.dtype:
            return self
        if self.known is not None:
            return known(self.known, target)
        if target.kind == "b":
            return ~self.equals(0)
        # vmla converts only between floats and integers of at least 32 bits.
        narrow = target if self.is_float else self.dtype
        if self.is_float != (target.kind == "f") and narrow.itemsize < 4:
            return self.to(np.int32).to(target)
        sign = "s" if (target if self.is_float else self.dtype).kind == "i" else "u"
        grows = self.dtype.kind == "b" or target.itemsize > self.dtype.itemsize
        if self.type == text.element_type(target):
            return Scalar(target, self.name)
        if target.kind == "f":
            operation = ("extf" if grows else "truncf") if self.is_float else f"{sign}itofp"
        else:
            operation = f"fpto{sign}i" if self.is_float else f"ext{sign}i" if grows else "trunci"
        return self.convert(operation, target)

    def bitcast(self, dtype: DTypeLike) -> "Scalar":
        if self.known is not None:
            return known(self.known.view(dtype))
        return self.convert("bitcast", np.dtype(dtype))

    def convert(self, operation: str, dtype: np.dtype[Any]) -> "Scalar":
        types = f"{self.type} to {text.element_type(dtype)}"
        return Scalar(dtype, text.define(f"arith.{operation} {self.name} : {types}"))

    def combine(self, other: Operand, function: Callable[..., Array], names: str) -> "Scalar":
        """`names` are those of the operation for signed integers, unsigned ones and floats."""
        name = names.split()["iuf".index(self.dtype.kind.replace("b", "u"))]
        return apply(f"arith.{name}", function, self, self.like(other))

    def __add__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.add, "addi addi addf")

    def __sub__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.subtract, "subi subi subf")

    def __mul__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.multiply, "muli muli mulf")

    def __truediv__(self, other: Operand) -> "Scalar":
        """A quotient of integers is truncated."""
        divide = np.divide if self.is_float else lambda a, b: (a - np.fmod(a, b)) // b
        return self.combine(other, divide, "divsi divui divf")

    def __mod__(self, other: Operand) -> "Scalar":
        """It has the dividend's sign."""
        return self.combine(other, np.fmod, "remsi remui remf")

    def __lshift__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.left_shift, "shli shli")

    def __rshift__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.right_shift, "shrsi shrui")

    def __and__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.bitwise_and, "andi andi")

    def __or__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.bitwise_or, "ori ori")

    def __xor__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.bitwise_xor, "xori xori")

    def __lt__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.less, "cmpi:slt, cmpi:ult, cmpf:olt,")

    def __le__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.less_equal, "cmpi:sle, cmpi:ule, cmpf:ole,")

    def __gt__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.greater, "cmpi:sgt, cmpi:ugt, cmpf:ogt,")

    def __ge__(self, other: Operand) -> "Scalar":
        return self.combine(other, np.greater_equal, "cmpi:sge, cmpi:uge, cmpf:oge,")

    def equals(self, other: Operand) -> "Scalar":
        return self.combine(other, np.equal, "cmpi:eq, cmpi:eq, cmpf:oeq,")

    def maximum(self, other: Operand) -> "Scalar":
        return self.combine(other, np.maximum, "maxsi maxui maximumf")

    def minimum(self, other: Operand) -> "Scalar":
        return self.combine(other, np.minimum, "minsi minui minimumf")

    def clamp(self, low: Operand, high: Operand) -> "Scalar":
        return self.maximum(low).minimum(high)

    def __rsub__(self, other: Number) -> "Scalar":
        return self.like(other) - self

    def __rtruediv__(self, other: Number) -> "Scalar":
        return self.like(other) / self

    def __invert__(self) -> "Scalar":
        """Of a Boolean."""
        return self ^ True

    def __neg__(self) -> "Scalar":
        return apply("arith.negf", np.negative, self) if self.is_float else 0 - self

    def __abs__(self) -> "Scalar":
        return apply("math.absf", np.abs, self) if self.is_float else self.maximum(-self)


def known(values: "Array | Number", dtype: DTypeLike | None = None) -> Scalar:
    array = np.asarray(values)
    array = array if dtype is None else array.astype(dtype, copy=False)
    return Scalar(array.dtype, known=array)


def apply(operation: str, function: Callable[..., Array], *operands: Scalar) -> Scalar:
    """An operation on operands of one type."""
    first = operands[0]
    if any(it.dtype != first.dtype for it in operands):
        raise TypeError(f"it mixes {' and '.join(str(it.dtype) for it in operands)}")
    dtype = np.dtype(bool) if ".cmp" in operation else first.dtype
    if all(it.known is not None for it in operands):
        return known(function(*(it.known for it in operands)), dtype)
    arguments = text.commas(it.use() for it in operands)
    return Scalar(dtype, text.define(f"{operation.replace(':', ' ')} {arguments} : {first.type}"))


def select(condition: Scalar, chosen: Scalar, other: Operand) -> Scalar:
    other = chosen.like(other)
    if condition.known is not None and chosen.known is not None and other.known is not None:
        return known(np.where(condition.known, chosen.known, other.known))
    if condition.known is not None:
        return chosen if condition.known else other
    arguments = text.commas(it.use() for it in (condition, chosen, other))
    return Scalar(chosen.dtype, text.define(f"arith.select {arguments} : {chosen.type}"))


def leading_zeros(x: Scalar) -> Scalar:
    """Of a 32-bit integer that is not negative."""
    return apply("math.ctlz", lambda values: 32 - np.frexp(values)[1], x)


def real_function(name: str, function: Callable[..., Array]) -> Callable[..., Scalar]:
    """Known values are rounded from `float64`, which is nearest to what a C library gives."""

    def call(*operands: Scalar) -> Scalar:
        if not operands[0].is_float:
            raise TypeError(f"it takes floats, not {operands[0].dtype}")
        return apply(f"math.{name}", lambda *it: function(*map(np.float64, it)), *operands)

    return call


exp, expm1 = real_function("exp", np.exp), real_function("expm1", np.expm1)
log, power = real_function("log", np.log), real_function("powf", np.power)
sqrt, tanh = real_function("sqrt", np.sqrt), real_function("tanh", np.tanh)
sin, cos = real_function("sin", np.sin), real_function("cos", np.cos)
atan2, erf = real_function("atan2", np.arctan2), real_function("erf", np.vectorize(math.erf))
floor, ceil = real_function("floor", np.floor), real_function("ceil", np.ceil)
round_to_even = real_function("roundeven", np.rint)
round_away = real_function("round", lambda x: np.trunc(x + np.copysign(0.5, x)))
