"""The converter's CAST rounds where TensorFlow Lite truncates, is off by 128 to `uint8`, and heeds
a quantisation that the kernel ignores."""

from iree.compiler import ir

from ..editing import elementwise, producer
from ..mending import Phase, mend
from ..model import Model, Operator
from ..tflite_editing import Lowering, flip_top_bit, is_computation, lowerings

CAST = {"CAST": 53}


@mend(Phase.IMPORTED, formats={"tflite"})
def convert_as_c_does(module: ir.Operation, model: Model) -> None:
    for cast in lowerings(module, model, CAST, is_faulty):
        source, target = cast.operator.operands[0].element, cast.operator.output.element
        value = operand(cast)
        if str(value.type.element_type) != source.lstrip("su"):
            raise cast.unknown_form()
        if source == "ui8":
            value = flip_top_bit(cast, value)
        value = elementwise(cast.last, value, conversion(source, target), cast.type.element_type)
        cast.replace(flip_top_bit(cast, value) if target == "ui8" else value)


def is_faulty(cast: Operator) -> bool:
    source, target = cast.operands[0], cast.output
    truncates = source.element.startswith("f") and target.element.startswith(("si", "ui"))
    is_shifted = target.element == "ui8" or source.zero_point or target.zero_point
    return source.element != target.element and bool(truncates or is_shifted or source.scale)


def operand(cast: Lowering) -> ir.Value:
    value = cast.last.operands[0]
    while (
        (step := producer(value)) and step.location == cast.last.location and is_computation(step)
    ):
        value = step.operands[0]
    return value


def conversion(source: str, target: str) -> str:
    """By way of 32 bits, or 64 if either type has them."""
    start, end = source.lstrip("su"), target.lstrip("su")
    wide = "i64" if "i64" in (start, end) else "i32"
    sign = "s" if source.startswith("s") else "u"
    first = "fptosi" if start.startswith("f") else "bitcast" if start == wide else f"ext{sign}i"
    text = f"%wide = arith.{first} %x : {start} to {wide}\n"
    if end == "i1":
        return f"{text}%zero = arith.constant 0 : {wide}\n%y = arith.cmpi ne, %wide, %zero : {wide}"
    second = "sitofp" if end.startswith("f") else "bitcast" if end == wide else "trunci"
    return f"{text}%y = arith.{second} %wide : {wide} to {end}"
