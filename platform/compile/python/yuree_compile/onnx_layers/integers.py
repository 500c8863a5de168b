"""Keeps quantised tensors as integers, from a DequantizeLinear to the next QuantizeLinear.

A layer of bytes gives 32-bit sums and a DequantizeLinear of them. `rescale` joins that to the
QuantizeLinear that follows, if there is one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..onnx_inline import Kernel, Tensor, constants, loops
from ..onnx_nodes import Array, Node, Value

BYTES = (np.int8, np.uint8)
# No sum of this many products of bytes overflows, with room for a bias.
MOST_TERMS = 1 << 14
MOST_BIAS = 1 << 29
MOST_SHIFT = 62
# With a multiplier of no more fractional bits, many sums land on a tie.
TIE_BITS = 16


@dataclass(frozen=True)
class Quantised:
    """Integers, and the constants that say what they stand for."""

    steps: Value
    scale: Array
    zero_point: Array
    """Each is one number, or one for each position of an axis."""

    @staticmethod
    def of(value: Value, axis: int | None = None) -> "Quantised | None":
        """If `value` is dequantised as a whole, or along `axis`."""
        node = value.maker("DequantizeLinear")
        return Quantised.by(node, node.operand(), axis) if node else None

    @staticmethod
    def by(node: Node, steps: Value, axis: int | None = None) -> "Quantised | None":
        scale, zero_point = node.constant(1), node.constant(2) if node.has(2) else np.array(0)
        if scale is None or zero_point is None or node.attribute("block_size"):
            return None
        if scale.dtype != np.float32 or not np.all((scale > 0) & np.isfinite(scale)):
            return None
        if scale.size > 1 and (
            axis is None or not steps.rank or (node.attribute("axis", 1) - axis) % steps.rank
        ):
            return None
        return Quantised(steps, scale.squeeze(), zero_point.astype(np.int64).squeeze())


@dataclass(frozen=True)
class Weights:
    """Constant bytes with one zero point, and the channels of the result first."""

    array: Array
    zero_point: int

    @staticmethod
    def of(array: Array | None, zero_point: Array, channels: int = 0) -> "Weights | None":
        """`channels` is their axis in `array`."""
        if array is None or array.dtype not in BYTES:
            return None
        array = array.swapaxes(0, channels)
        if not 0 < array.size <= MOST_TERMS * len(array):
            return None
        centred = array.astype(np.int16) - zero_point.astype(np.int16).reshape(
            -1, *[1] * (array.ndim - 1)
        )
        if centred.min() >= -128 and centred.max() <= 127:
            return Weights(centred.astype(np.int8), 0)
        first = int(zero_point.flat[0])
        return Weights(array, first) if np.all(zero_point == first) else None

    def sums(self) -> Array:
        """For each channel. The other factor's zero point adds this many times itself."""
        rows = self.array.reshape(len(self.array), -1)
        return np.asarray(rows.sum(1, np.int64) - self.zero_point * rows.shape[1])

    def multiply_add(self, other: Value) -> str:
        """Adds the product of `%x`, which is of `other`, and the weight `%w`."""
        return f"""{constants("i32", zero_point=self.zero_point)}
            %left = arith.{extension(other.dtype)} %x : i8 to i32
            %wide = arith.{extension(self.array.dtype)} %w : i8 to i32
            %right = arith.subi %wide, %zero_point : i32
            %product = arith.muli %left, %right : i32
            %y = arith.addi %total, %product : i32
        """


def extension(dtype: np.dtype[Any]) -> str:
    return "extui" if dtype.kind == "u" else "extsi"


def dequantise_sums(
    node: Node, sums: Value, left: Quantised, weights: Weights, scale: Array, bias: Value | None
) -> Value:
    """`scale` is that of the weights. A bias that is a whole number of steps joins the sums."""
    step, offsets = left.scale * scale, -int(left.zero_point) * weights.sums()
    whole = Quantised.of(bias, 0) if bias and bias.rank == 1 else None
    if whole and whole.steps.array is not None and np.allclose(whole.scale, step, 1e-6, 0):
        steps = whole.steps.array - whole.zero_point
        if np.abs(steps).max() <= MOST_BIAS:
            offsets, bias = offsets + steps, None
    centred = node.add("Add", sums, offsets.astype(np.int32))
    real = node.add("DequantizeLinear", centred, np.asarray(step), axis=-1)
    return node.add("Add", real, bias) if bias else real


def drop_round_trip(node: Node) -> bool:
    source, target = Quantised.of(node.operand()), Quantised.by(node, node.result)
    if not source or not target or not source.steps.dtype == target.steps.dtype in BYTES:
        return False
    if source.scale != target.scale or source.zero_point != target.zero_point:
        return False
    node.become(source.steps)
    return True


def without_bounds(value: Value) -> tuple[Value, list[float]]:
    """The operand of a Relu or a Clip by constants, and the bounds."""
    bounds = [-np.inf, np.inf]
    if relu := value.maker("Relu"):
        return relu.operand(), [0, np.inf]
    clip = value.maker("Clip")
    if not clip or any(it.array is None for it in clip.operands[1:]):
        return value, bounds
    return clip.operand(), [
        clip.constant(at).item() if clip.has(at) else it for at, it in enumerate(bounds, 1)
    ]


def rescale(node: Node) -> bool:
    """In fixed point, which the kernels do in registers. That rounds ties up, so it is only for
    multipliers that make next to none."""
    value, bounds = without_bounds(node.operand())
    sums, target = Quantised.of(value, -1), Quantised.by(node, node.result)
    if not sums or not target or sums.steps.dtype != np.int32 or target.steps.dtype not in BYTES:
        return False
    real = np.atleast_1d(sums.scale.astype(np.float64) / target.scale)
    if sums.zero_point.any() or np.any(real >= 1) or np.any(real * 2**TIE_BITS % 1 == 0):
        return False
    shifts = np.minimum(31 - np.frexp(real)[1], MOST_SHIFT)
    multipliers = np.minimum(np.rint(np.ldexp(real, shifts)), 2**31 - 1)
    limits = np.iinfo(target.steps.dtype)
    ends = np.rint(np.array(bounds, np.float32) / target.scale) + target.zero_point
    least, most = np.clip(ends, limits.min, limits.max)

    body = f"""{constants("i32", zero_point=int(target.zero_point), least=least, most=most)}
        %one = arith.constant 1 : i64
        %wide = arith.extsi %x : i32 to i64
        %factor = arith.extsi %multiplier : i32 to i64
        %places = arith.extui %shift : i32 to i64
        %power = arith.shli %one, %places : i64
        %half = arith.shrui %power, %one : i64
        %product = arith.muli %wide, %factor : i64
        %nudged = arith.addi %product, %half : i64
        %shifted = arith.shrsi %nudged, %places : i64
        %steps = arith.trunci %shifted : i64 to i32
        %moved = arith.addi %steps, %zero_point : i32
        %raised = arith.maxsi %moved, %least : i32
        %clamped = arith.minsi %raised, %most : i32
        %y = arith.trunci %clamped : i32 to i8
    """
    kernel = Kernel(node)
    source = kernel.take(sums.steps)
    indices = loops(len(source.sizes))

    def table(numbers: Array) -> Tensor:
        return kernel.take(numbers.astype(np.int32).squeeze())

    channel = indices[-1:] if real.size > 1 else []
    reads = {
        "x": source(*indices),
        "multiplier": table(multipliers)(*channel),
        "shift": table(shifts)(*channel),
    }
    node.become(kernel.give(kernel.map(source.sizes, "i8", body, **reads), target.steps.dtype))
    return True
