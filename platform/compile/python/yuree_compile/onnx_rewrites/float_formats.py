"""Conversions between IEEE formats in integer arithmetic, which is all that vmvx has for them."""

from dataclasses import dataclass

from ..onnx_inline import Kernel, Tensor, constants


@dataclass(frozen=True)
class Format:
    bits: int
    fraction: int

    @property
    def bias(self) -> int:
        return (1 << (self.bits - self.fraction - 2)) - 1

    @property
    def infinity(self) -> int:
        return (2 * self.bias + 1) << self.fraction


FORMATS = {
    "f16": Format(16, 10),
    "bf16": Format(16, 7),
    "f32": Format(32, 23),
    "f64": Format(64, 52),
}


def narrow(kernel: Kernel, tensor: Tensor, target: Format) -> Tensor:
    """The bits of the nearest number of `target`, with ties to even."""
    real, source = tensor.element, FORMATS[tensor.element]
    word, dropped = f"i{source.bits}", source.fraction - target.fraction
    rebias = (source.bias - target.bias) << source.fraction
    # In a sum with this, the last place is that of the target's subnormal numbers.
    aligner = (source.bias - target.bias + 1 + dropped) << source.fraction
    numbers = constants(
        word,
        magnitude=(1 << (source.bits - 1)) - 1,
        one=1,
        dropped=dropped,
        almost_half=(1 << (dropped - 1)) - 1 - rebias,
        least_normal=rebias + (1 << source.fraction),
        aligner=aligner,
        source_infinity=source.infinity,
        infinity=target.infinity,
        nan=target.infinity | 1 << (target.fraction - 1),
        lost_bits=source.bits - target.bits,
    )
    body = f"""{numbers}
        %bits = arith.bitcast %x : {real} to {word}
        %size = arith.andi %bits, %magnitude : {word}
        %kept = arith.shrui %size, %dropped : {word}
        %odd = arith.andi %kept, %one : {word}
        %nudge = arith.addi %odd, %almost_half : {word}
        %nudged = arith.addi %size, %nudge : {word}
        %rounded = arith.shrui %nudged, %dropped : {word}
        %normal = arith.minsi %rounded, %infinity : {word}
        %absolute = arith.bitcast %size : {word} to {real}
        %real_aligner = arith.bitcast %aligner : {word} to {real}
        %aligned = arith.addf %absolute, %real_aligner : {real}
        %aligned_bits = arith.bitcast %aligned : {real} to {word}
        %subnormal = arith.subi %aligned_bits, %aligner : {word}
        %is_small = arith.cmpi slt, %size, %least_normal : {word}
        %number = arith.select %is_small, %subnormal, %normal : {word}
        %is_nan = arith.cmpi slt, %source_infinity, %size : {word}
        %unsigned = arith.select %is_nan, %nan, %number : {word}
        %high_sign = arith.xori %bits, %size : {word}
        %sign = arith.shrui %high_sign, %lost_bits : {word}
        %signed = arith.ori %unsigned, %sign : {word}
        %y = arith.trunci %signed : {word} to i{target.bits}
    """
    return kernel.each(tensor, f"i{target.bits}", body)


def widen(kernel: Kernel, bits: Tensor, source: Format) -> Tensor:
    """The `f32`s that the bits of 16-bit floats stand for."""
    single = FORMATS["f32"]
    numbers = constants(
        "i32",
        magnitude=0x7FFF,
        gained=single.fraction - source.fraction,
        rebias=(single.bias - source.bias) << single.fraction,
        least_normal=1 << source.fraction,
        source_infinity=source.infinity,
        infinity=single.infinity,
        gained_bits=16,
    )
    body = f"""{numbers}{constants("f32", unit=2.0 ** (1 - source.bias - source.fraction))}
        %bits = arith.extui %x : i16 to i32
        %size = arith.andi %bits, %magnitude : i32
        %moved = arith.shli %size, %gained : i32
        %normal = arith.addi %moved, %rebias : i32
        %units = arith.sitofp %size : i32 to f32
        %small = arith.mulf %units, %unit : f32
        %subnormal = arith.bitcast %small : f32 to i32
        %is_small = arith.cmpi slt, %size, %least_normal : i32
        %finite = arith.select %is_small, %subnormal, %normal : i32
        %special = arith.ori %moved, %infinity : i32
        %is_finite = arith.cmpi slt, %size, %source_infinity : i32
        %unsigned = arith.select %is_finite, %finite, %special : i32
        %low_sign = arith.xori %bits, %size : i32
        %sign = arith.shli %low_sign, %gained_bits : i32
        %signed = arith.ori %unsigned, %sign : i32
        %y = arith.bitcast %signed : i32 to f32
    """
    return kernel.each(bits, "f32", body)
