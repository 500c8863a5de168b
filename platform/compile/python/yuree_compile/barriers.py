"""Hides where a value comes from, so that the compiler cannot act on it."""

from iree.compiler import ir

from .editing import constant, insert

BARRIER = "util.optimization_barrier"


def materialise(before: ir.Operation, tensor: ir.Value) -> ir.Value:
    kept, index = insert(before, BARRIER, [tensor], tensor.type), ir.IndexType.get()
    if not isinstance(tensor.type, ir.RankedTensorType):
        return kept
    axes = [axis for axis in range(tensor.type.rank) if tensor.type.is_dynamic_dim(axis)]
    sizes = [
        insert(before, "tensor.dim", [tensor, constant(before, it, index)], index) for it in axes
    ]
    # The barrier hides dynamic sizes too.
    return insert(before, "flow.tensor.tie_shape", [kept, *sizes], tensor.type) if sizes else kept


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
