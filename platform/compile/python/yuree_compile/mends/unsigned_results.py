"""The compiler makes every integer signless, so a `uint8` model's 200 would be shown as -56."""

import re

from iree.compiler import ir

from .. import signature
from ..editing import find, producer
from ..mending import Phase, mend
from ..model import Function, Model, Refusal

DECLARATION = "iree.abi.declaration"


@mend(Phase.STREAM, formats={"tflite", "onnx"})
def export_as_unsigned(module: ir.Operation, model: Model) -> None:
    for function, variants in signature.exports(module, model):
        for index, port in enumerate(function.results):
            for end in find(variants[-1], "util.return"):
                if not producer(end.operands[index]):
                    check_input(function, index, ir.BlockArgument(end.operands[index]))
                elif port.is_unsigned:
                    relabel(end, index)
            for variant in variants if port.is_unsigned else []:
                declare(variant, index)


def check_input(function: Function, index: int, returned: ir.BlockArgument) -> None:
    """An input that is returned as it is keeps the caller's type."""
    is_input = returned.owner == returned.owner.region.blocks[0]
    is_unsigned = is_input and function.inputs[returned.arg_number].is_unsigned
    if is_unsigned != function.results[index].is_unsigned:
        raise Refusal(
            f"result {index} would keep the sign of the input that it is cast from\n"
            "make that cast outside the model"
        )


def relabel(end: ir.Operation, index: int) -> None:
    export = producer(end.operands[index], "stream.tensor.export")
    if export is None:
        raise Refusal(f"cannot mark result {index} as unsigned: cast it to a signed type")
    # A signed result may share the export.
    copy = export.clone(ir.InsertionPoint(export))
    tensor = export.attributes["source_encoding"].value
    element = ir.IntegerType.get_unsigned(tensor.element_type.width)
    copy.attributes["source_encoding"] = ir.TypeAttr.get(
        ir.RankedTensorType.get(tensor.shape, element)
    )
    end.operands[index] = copy.result


def declare(function: ir.Operation, index: int) -> None:
    """Corrects the declaration, which is a string for people to read."""
    if declaration := signature.reflection(function).get(DECLARATION):
        text = re.sub(rf"(%output{index}: tensor<[\dx?]*)i", r"\1ui", declaration.value)
        signature.reflect(function, {DECLARATION: text})
