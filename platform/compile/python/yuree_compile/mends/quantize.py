"""The converter's QUANTIZE has no clamp, so a float outside the calibrated range wraps around. It
also multiplies by a reciprocal and rounds to even, where TensorFlow Lite divides and rounds away
from zero. A CAST becomes the same operations, and must keep wrapping."""

import numpy as np
from iree.compiler import ir

from ..editing import elementwise, find, producer, source_operators
from ..mending import Phase, mend
from ..model import Model, Operator, Refusal

CAST, QUANTIZE = 53, 114


@mend(Phase.IMPORTED, formats={"tflite"})
def divide_round_and_clamp(module: ir.Operation, model: Model) -> None:
    for cast in find(module, "tosa.cast"):
        operators, narrow = source_operators(cast, model), cast.result.type.element_type
        codes = [operator.code for operator in operators]
        if QUANTIZE in codes and isinstance(narrow, ir.IntegerType) and narrow.width < 32:
            if CAST in codes:
                raise Refusal(
                    "a QUANTIZE and a CAST give tensors of one name, so they cannot be told "
                    "apart\ngive each tensor a name of its own"
                )
            rewrite(cast, operators)


def rewrite(cast: ir.Operation, operators: list[Operator]) -> None:
    """`cast` ends the converter's steps: multiply, and with a zero point, cast to i32 and add it."""
    value, zero_point, scale = cast.operands[0], 0, 1.0
    if isinstance(value.type.element_type, ir.IntegerType):
        addition = producer(value, "tosa.add")
        rounding = producer(addition.operands[0] if addition else value, "tosa.cast")
        if rounding is None:
            raise unknown_form()
        value, zero_point = rounding.operands[0], splat(addition.operands[1]) if addition else 0
    if not isinstance(value.type.element_type, ir.F32Type):
        raise unknown_form()
    product = producer(value, "tosa.mul")
    divisor = operators[0].output.scale if len(operators) == 1 else None
    if product and product.location == cast.location and divisor:
        value, scale = product.operands[0], divisor

    narrow = cast.result.type.element_type
    least = 0 if narrow.is_unsigned else -(1 << (narrow.width - 1))
    body = f"""
        %scale = arith.constant {int(np.float32(scale).view(np.uint32)):#x} : f32
        %least = arith.constant {least - zero_point}.0 : f32
        %most = arith.constant {least + (1 << narrow.width) - 1 - zero_point}.0 : f32
        %zero_point = arith.constant {zero_point} : i32
        %steps = arith.divf %x, %scale : f32
        %is_above = arith.cmpf olt, %least, %steps : f32
        %raised = arith.select %is_above, %steps, %least : f32
        %is_below = arith.cmpf olt, %raised, %most : f32
        %clamped = arith.select %is_below, %raised, %most : f32
        %rounded = math.round %clamped : f32
        %whole = arith.fptosi %rounded : f32 to i32
        %y = arith.addi %whole, %zero_point : i32
    """
    cast.operands[0] = elementwise(cast, value, body, ir.IntegerType.get_signless(32))


def splat(value: ir.Value) -> int:
    constant = producer(value, "tosa.const")
    if constant is None or not constant.attributes["values"].is_splat:
        raise unknown_form()
    return int(constant.attributes["values"].get_splat_value().value)


def unknown_form() -> Refusal:
    return Refusal(
        "the importer's QUANTIZE would not clamp, and is not in a form that can be mended\n"
        "export the model with integer inputs"
    )
