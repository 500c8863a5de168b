"""Finding the TOSA operations that the converter made of a TensorFlow Lite operator."""

from collections.abc import Callable
from dataclasses import dataclass

from iree.compiler import ir

from .editing import find, insert, producer, source_operators
from .model import Model, Operator, Refusal


@dataclass
class Lowering:
    """Other operators may share any of its operations but the last."""

    name: str
    operator: Operator
    last: ir.Operation

    @property
    def type(self) -> ir.Type:
        return self.last.results[0].type

    def expect(self, value: ir.Value, *names: str) -> ir.Operation:
        """The operation that makes `value`, which must have one of `names`."""
        operation = producer(value, *names)
        if operation is None:
            raise self.unknown_form()
        return operation

    def unknown_form(self) -> Refusal:
        return unknown_form(self.name)

    def replace(self, value: ir.Value) -> None:
        if value.type != self.type:
            raise self.unknown_form()
        self.last.results[0].replace_all_uses_with(value)

    def copy(self) -> ir.Value:
        """The result again, for a replacement to build on."""
        return self.last.clone(ir.InsertionPoint(self.last)).results[0]


def lowerings(
    module: ir.Operation,
    model: Model,
    codes: dict[str, int],
    is_faulty: Callable[[Operator], object] = lambda operator: True,
) -> list[Lowering]:
    """Those of each faulty operator that has one of `codes`. It is refused if it cannot be found."""
    names = {code: name for name, code in codes.items()}
    operators = [it for alike in model.operators.values() for it in alike]
    faulty = [it for it in operators if it.code in names and is_faulty(it)]
    lasts: dict[str, ir.Operation] = {}
    for operation in find(module) if faulty else []:
        if is_computation(operation):
            lasts |= {it.result: operation for it in source_operators(operation, model)}
    for operator in faulty:
        if len(model.operators[operator.result]) > 1 or not operator.result:
            raise Refusal(
                f"the importer gets {names[operator.code]} wrong, and it cannot be found for "
                "mending by its result's name\ngive each tensor a name of its own"
            )
        if operator.result not in lasts:
            raise unknown_form(names[operator.code])
    return [Lowering(names[it.code], it, lasts[it.result]) for it in faulty]


def is_computation(operation: ir.Operation) -> bool:
    """Not a constant, nor the step between a function's `uint8` and the `int8` inside it."""
    is_tosa = operation.name.startswith("tosa.") and not operation.name.startswith("tosa.const")
    flags = (operation.attributes.get(it) for it in ("input_unsigned", "output_unsigned"))
    return is_tosa and not any(flag and flag.value for flag in flags)


def unknown_form(name: str) -> Refusal:
    return Refusal(
        f"the importer gets {name} wrong, and this one is not in a form that can be mended\n"
        "export the model without it"
    )


def tosa_constant(before: ir.Operation, number: float, element: ir.Type, rank: int = 1) -> ir.Value:
    kind = ir.RankedTensorType.get([1] * rank, element)
    values = ir.DenseElementsAttr.get_splat(kind, scalar(number, element))
    return insert(before, "tosa.const", [], kind, {"values": values})


def scalar(number: float, element: ir.Type) -> ir.Attribute:
    if isinstance(element, ir.IntegerType):
        return ir.IntegerAttr.get(element, int(number))
    return ir.FloatAttr.get(element, number)


def flip_top_bit(lowering: Lowering, value: ir.Value) -> ir.Value:
    """The converter holds a `uint8` as an `int8` that is 128 less."""
    top = tosa_constant(lowering.last, -128, value.type.element_type, value.type.rank)
    return insert(lowering.last, "tosa.bitwise_xor", [value, top], value.type)
