"""The compiler updates a tensor in place even while the update still reads other parts of it, so
a slice that is written over itself smears. A barrier makes the update a tensor of its own first."""

from iree.compiler import ir

from ..editing import find, insert, producer
from ..mending import Phase, mend
from ..model import Model

RESHAPES = ("tensor.cast", "tensor.collapse_shape", "tensor.expand_shape", "flow.tensor.reshape")
BARRIER = "util.optimization_barrier"

# For each operation that writes part of a tensor, which operand that tensor is.
TARGETS = {"tensor.insert_slice": 1, "flow.tensor.update": 0, "iree_linalg_ext.scatter": -1}
# Other ONNX operators, and all of TensorFlow Lite's, write only to new tensors.
ONNX_UPDATES = ("onnx.Scatter", "onnx.TensorScatter", "onnx.Loop", "onnx.Scan")


def may_update(module: ir.Operation, model: Model) -> bool:
    names = (it.attributes["name"].value for it in find(module, "torch.operator"))
    return model.format == "mlir" or any(name.startswith(ONNX_UPDATES) for name in names)


@mend(Phase.INPUT, formats={"mlir", "onnx"}, only_if=may_update)
def separate_updates(module: ir.Operation, model: Model) -> None:
    for write in find(module, *TARGETS):
        operands = list(write.operands)
        target = TARGETS[write.name] % len(operands)
        readers = dependents(origin(operands[target]), write)
        for index, operand in enumerate(operands):
            if index != target and operand in readers and isinstance(operand.type, ir.ShapedType):
                write.operands[index] = insert(write, BARRIER, [operand], operand.type)


def origin(tensor: ir.Value) -> ir.Value:
    while reshape := producer(tensor, *RESHAPES):
        tensor = reshape.operands[0]
    return tensor


def dependents(tensor: ir.Value, write: ir.Operation) -> set[ir.Value]:
    """The values that are computed from the elements of `tensor`, other than through `write`."""
    found, pending = {tensor}, [tensor]
    while pending:
        for use in pending.pop().uses:
            user = use.owner.operation
            if user == write or user.name in (BARRIER, "tensor.dim"):
                continue
            # What a region yields, its owner gives.
            results = set(user.results or user.parent.results) - found
            found |= results
            pending += results
    return found
