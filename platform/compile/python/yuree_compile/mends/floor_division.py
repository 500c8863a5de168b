"""The converter's FLOOR_MOD gives the quotient's fraction. Its FLOOR_DIV multiplies by a reciprocal,
so that 41 / 41 floors to 0, and for integers takes the sign from a product that can overflow."""

from iree.compiler import ir

from ..editing import elementwise, insert, producer
from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import Lowering, lowerings, tosa_constant

DIVISIONS = {"FLOOR_DIV": 90, "FLOOR_MOD": 95}
QUOTIENT = """
    %quotient = arith.divf %x, %z : f32
    %y = math.floor %quotient : f32
"""
REMAINDER = """
    %zero = arith.constant 0.0 : f32
    %rest = arith.remf %x, %z : f32
    %is_below = arith.cmpf olt, %rest, %zero : f32
    %is_above = arith.cmpf olt, %zero, %rest : f32
    %goes_down = arith.cmpf olt, %z, %zero : f32
    %is_opposed = arith.select %goes_down, %is_above, %is_below : i1
    %moved = arith.addf %rest, %z : f32
    %y = arith.select %is_opposed, %moved, %rest : f32
"""
WHOLE_QUOTIENT = """
    %zero = arith.constant 0 : i32
    %quotient = arith.divsi %x, %z : i32
    %rest = arith.remsi %x, %z : i32
    %signs = arith.xori %x, %z : i32
    %is_negative = arith.cmpi slt, %signs, %zero : i32
    %is_inexact = arith.cmpi ne, %rest, %zero : i32
    %is_high = arith.andi %is_negative, %is_inexact : i1
    %excess = arith.extui %is_high : i1 to i32
    %y = arith.subi %quotient, %excess : i32
"""


@mend(Phase.IMPORTED, formats={"tflite"})
def divide_exactly(module: ir.Operation, model: Model) -> None:
    for each in lowerings(
        module, model, DIVISIONS, lambda it: it.output.element in ("f32", "si32")
    ):
        if each.operator.output.element == "f32":
            body = QUOTIENT if each.name == "FLOOR_DIV" else REMAINDER
            dividend, divisor = factors(each)
        elif each.last.name == "tosa.select":
            body = WHOLE_QUOTIENT
            dividend, divisor = each.expect(each.last.operands[2], "tosa.intdiv").operands
        else:
            raise each.unknown_form()
        each.replace(elementwise(each.last, dividend, body, each.type.element_type, divisor))


def factors(division: Lowering) -> tuple[ir.Value, ir.Value]:
    """The dividend and the divisor, out of their product."""
    last, constant = division.last, division.operator.operands[1].first
    product = producer(last.operands[0], "tosa.mul")
    if constant == 1 and (product is None or product.location != last.location):
        return last.operands[0], tosa_constant(last, 1, ir.F32Type.get(), division.type.rank)
    first, second, _ = division.expect(last.operands[0], "tosa.mul").operands
    for dividend, factor in (first, second), (second, first):
        reshape = producer(factor, "tosa.reshape")
        reciprocal = producer(reshape.operands[0] if reshape else factor, "tosa.reciprocal")
        if reciprocal and reciprocal.location == last.location:
            divisor = reciprocal.operands[0]
            if reshape:
                divisor = insert(last, reshape.name, [divisor, reshape.operands[1]], factor.type)
            return dividend, divisor
    folded = producer(second, "tosa.const")
    if constant is None or folded is None or not folded.attributes["values"].is_splat:
        raise division.unknown_form()
    return first, tosa_constant(last, constant, ir.F32Type.get(), division.type.rank)
