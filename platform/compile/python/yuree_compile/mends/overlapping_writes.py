"""The compiler updates a tensor in place even while the update still reads other parts of it, so
a slice that is written over itself smears, as does a product that is added to its own operand.
A barrier makes what is read a tensor of its own."""

from iree.compiler import ir

from ..barriers import dependents, materialise
from ..editing import find, producer
from ..mending import Phase, mend
from ..model import Model

RESHAPES = ("tensor.cast", "tensor.collapse_shape", "tensor.expand_shape", "flow.tensor.reshape")
BLANKS = ("arith.constant", "linalg.fill", "tensor.empty")

# For each operation that writes part of a tensor, which operand that tensor is.
TARGETS = {"tensor.insert_slice": 1, "flow.tensor.update": 0, "iree_linalg_ext.scatter": -1}
# Other ONNX operators, and all of TensorFlow Lite's, write only to new tensors.
ONNX_UPDATES = ("onnx.Scatter", "onnx.TensorScatter", "onnx.Loop", "onnx.Scan")


def may_update(module: ir.Operation, model: Model) -> bool:
    names = (it.attributes["name"].value for it in find(module, "torch.operator"))
    return model.format == "mlir" or any(name.startswith(ONNX_UPDATES) for name in names)


@mend(Phase.INPUT, formats={"mlir", "onnx"}, only_if=may_update)
def separate_updates(module: ir.Operation, model: Model) -> None:
    for write in find(module):
        operands, target = list(write.operands), updated_operand(write)
        # Many operations may start from one blank tensor, which is never updated in place.
        if target is None or producer(operands[target], *BLANKS):
            continue
        readers = dependents(origin(operands[target]), write)
        for index, operand in enumerate(operands):
            if index != target and operand in readers and isinstance(operand.type, ir.ShapedType):
                write.operands[index] = materialise(write, operand)


def updated_operand(operation: ir.Operation) -> int | None:
    if operation.name in TARGETS:
        return TARGETS[operation.name] % len(operation.operands)
    if (
        operation.name.startswith("linalg.")
        and len(operation.results) == len(operation.regions) == 1
    ):
        *_, accumulator = operation.regions[0].blocks[0].arguments
        return len(operation.operands) - 1 if list(accumulator.uses) else None
    return None


def origin(tensor: ir.Value) -> ir.Value:
    while reshape := producer(tensor, *RESHAPES):
        tensor = reshape.operands[0]
    return tensor
