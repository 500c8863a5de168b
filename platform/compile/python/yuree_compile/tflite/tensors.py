"""Tensors of fixed shape, and the operations that only move their elements."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import text
from .scalars import Array, Number, known

Shape: TypeAlias = tuple[int, ...]

# Kernels index with 32 bits.
MOST_ELEMENTS = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Quantisation:
    scales: Array
    """One, or one for each index along `axis`."""
    zero_points: Array
    axis: int


@dataclass(frozen=True, eq=False)
class Value:
    shape: Shape
    dtype: np.dtype[Any]
    name: str = ""
    constant: Array | None = None
    quantisation: Quantisation | None = None
    loader: Callable[[Array], str] | None = None
    """Writes a constant that is not stored as it is, and gives its name."""
    is_copy: bool = False
    """Whether it lies in a buffer that a concatenation filled, and so in no variable's."""

    def __post_init__(self) -> None:
        if min(self.shape, default=0) < 0 or self.size > MOST_ELEMENTS:
            raise ValueError(f"no tensor can have the shape {list(self.shape)}")

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def type(self) -> str:
        return text.tensor_type(self.shape, self.dtype)

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def is_quantised(self) -> bool:
        return self.quantisation is not None and self.dtype.kind in "iu" and self.dtype.itemsize < 4

    @property
    def scale(self) -> float:
        if self.quantisation is None or self.quantisation.scales.size > 1:
            raise ValueError("a quantised tensor needs one scale")
        scale = float(self.quantisation.scales[0])
        if not 0 < scale < np.inf:
            raise ValueError(f"a tensor has the scale {scale}")
        return scale

    @property
    def zero_point(self) -> int:
        has_one = self.quantisation and self.dtype.kind in "iu"
        return int(self.quantisation.zero_points[0]) if self.quantisation and has_one else 0

    def axis(self, axis: int) -> int:
        """Counts a negative one from the end."""
        if not -self.rank <= axis < self.rank:
            raise ValueError(f"a tensor of rank {self.rank} has no axis {axis}")
        return axis % self.rank

    def use(self) -> str:
        if self.constant is None:
            return self.name
        if self.loader:
            return self.loader(self.constant)
        return text.define(f"arith.constant {text.elements(self.constant)}")

    def typed(self) -> str:
        return f"{self.use()} : {self.type}"

    def holding(self, array: Array) -> "Value":
        """Another constant of the same elements."""
        return replace(self, shape=array.shape, constant=array)

    def made_by(self, operation: str, shape: Sequence[int]) -> "Value":
        """Another tensor of the same type of element. `operation` lacks only that tensor's type."""
        result = Value(tuple(shape), self.dtype, quantisation=self.quantisation)
        if not result.size:
            return result.holding(np.empty(shape, self.dtype))
        return replace(result, name=text.define(f"{operation} {result.type}"))


def constant(values: object, dtype: DTypeLike | None = None) -> Value:
    array = np.asarray(values, dtype)
    return Value(array.shape, array.dtype, constant=array)


def filled(shape: Sequence[int], number: "Number | Array", dtype: DTypeLike) -> Value:
    return constant(np.broadcast_to(np.asarray(number).astype(dtype), shape))


def empty(shape: Sequence[int], dtype: DTypeLike) -> Value:
    return Value((), np.dtype(dtype)).made_by("tensor.empty() :", shape)


def hidden(x: Value) -> Value:
    """The same tensor, in a buffer of its own that the compiler cannot see into."""
    return Value(x.shape, x.dtype, text.define(f"util.optimization_barrier {x.typed()}"))


def reshape(x: Value, shape: Sequence[int]) -> Value:
    """One size may be -1."""
    shape = np.broadcast_to(0, x.shape).reshape(shape).shape
    if x.constant is not None:
        return x.holding(x.constant.reshape(shape))
    if shape == x.shape:
        return x
    # By way of the shape that has only the boundaries that the two have in common.
    (before, after), is_copy = common_groups(x.shape, shape), x.is_copy
    if len(before) < x.rank:
        sizes = [math.prod(x.shape[it] for it in group) for group in before]
        x = x.made_by(f"tensor.collapse_shape {x.name} {before} : {x.type} into", sizes)
    if len(after) < len(shape):
        expansion = f"{x.name} {after} output_shape {list(shape)}"
        x = x.made_by(f"tensor.expand_shape {expansion} : {x.type} into", shape)
    return replace(x, is_copy=is_copy)


def common_groups(first: Shape, second: Shape) -> list[list[list[int]]]:
    """The axes of each, in runs that hold equally many elements."""
    shapes, size = (first, second), math.prod(first)
    if size == 1:
        return [[list(range(len(it)))] if first and second else [] for it in shapes]
    ends = [[math.prod(it[: axis + 1]) for axis in range(len(it))] for it in shapes]
    common = sorted((set(ends[0]) & set(ends[1])) - {1})
    runs = list(zip([0, *common], common, strict=False))
    return [[[at for at, end in enumerate(it) if a < end <= b] for a, b in runs] for it in ends]


def box(starts: Sequence[object], sizes: Sequence[int], steps: Sequence[int] | None) -> str:
    return f"[{text.commas(starts)}] {list(sizes)} {list(steps or [1] * len(sizes))}"


def extract(
    x: Value, starts: Sequence[int], sizes: Sequence[int], steps: Sequence[int] | None = None
) -> Value:
    """A slice with positive steps."""
    ranges = zip(starts, sizes, steps or [1] * x.rank, strict=True)
    slices = tuple(slice(start, start + size * step, step) for start, size, step in ranges)
    if min(starts, default=0) < 0 or np.broadcast_to(0, x.shape)[slices].shape != tuple(sizes):
        raise ValueError(f"a slice of {list(sizes)} at {list(starts)} is outside {list(x.shape)}")
    if x.constant is not None:
        return x.holding(np.asarray(x.constant[slices]))
    if tuple(sizes) == x.shape:
        return x
    place = box(starts, sizes, steps)
    part = x.made_by(f"tensor.extract_slice {x.name}{place} : {x.type} to", sizes)
    return replace(part, is_copy=x.is_copy)


def along(x: Value, axis: int, start: int, size: int) -> Value:
    """A slice of one axis."""
    starts, sizes = [0] * x.rank, list(x.shape)
    starts[axis], sizes[axis] = start, size
    return extract(x, starts, sizes)


def insert(
    part: Value, whole: Value, starts: Sequence[object], steps: Sequence[int] | None = None
) -> Value:
    """A start may be the name of an `index`."""
    operands = f"{part.use()} into {whole.use()}{box(starts, part.shape, steps)}"
    return whole.made_by(f"tensor.insert_slice {operands} : {part.type} into", whole.shape)


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    first = parts[0]
    if len({(it.dtype, it.shape[:axis], it.shape[axis + 1 :]) for it in parts}) > 1:
        raise ValueError(f"it cannot join {' and '.join(it.type for it in parts)}")
    constants = [it.constant for it in parts if it.constant is not None]
    if len(constants) == len(parts):
        return constant(np.concatenate(constants, axis))
    parts = [it for it in parts if it.size]
    if len(parts) == 1:
        return parts[0]
    shape = list(first.shape)
    shape[axis] = sum(it.shape[axis] for it in parts)
    names, types = text.commas(it.use() for it in parts), text.commas(it.type for it in parts)
    whole = first.made_by(f"tensor.concat dim({axis}) {names} : ({types}) ->", shape)
    return replace(whole, is_copy=True)


def pad(x: Value, margins: Sequence[Sequence[int]], number: Number) -> Value:
    """A margin before and one after each axis. A negative one crops."""
    kept = [size + min(a, 0) + min(b, 0) for size, (a, b) in zip(x.shape, margins, strict=True)]
    shape = [size + a + b for size, (a, b) in zip(x.shape, margins, strict=True)]
    if min(kept, default=1) <= 0:
        return filled(shape, number, x.dtype)
    x = extract(x, [max(-before, 0) for before, _ in margins], kept)
    if x.shape == tuple(shape):
        return x
    low, high = ([max(it[side], 0) for it in margins] for side in (0, 1))
    padding = known(number, x.dtype)
    indices = text.commas(f"{text.fresh()}: index" for _ in shape)
    region = f"{{ ^body({indices}): tensor.yield {padding.use()} : {padding.type} }}"
    return x.made_by(f"tensor.pad {x.use()} low{low} high{high} {region} : {x.type} to", shape)


def transpose(x: Value, order: Sequence[int]) -> Value:
    shape = np.broadcast_to(0, x.shape).transpose(order).shape
    order = [x.axis(it) for it in order]
    if x.constant is not None:
        return x.holding(x.constant.transpose(order))
    moved = [axis for axis in order if x.shape[axis] > 1]
    if moved == sorted(moved):
        return reshape(x, shape)
    operands = f"ins({x.typed()}) outs({empty(shape, x.dtype).typed()})"
    name = text.define(f"linalg.transpose {operands} permutation = {order}")
    return Value(shape, x.dtype, name, quantisation=x.quantisation)
