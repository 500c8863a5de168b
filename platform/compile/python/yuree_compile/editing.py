"""Finding and making operations."""

from collections.abc import Mapping, Sequence

from iree.compiler import ir

from .model import Model, Operator


def find(root: ir.Operation, *names: str) -> list[ir.Operation]:
    """The operations under `root` that have one of `names`, or all of them, inner ones first."""
    found = []

    def visit(operation: ir.Operation) -> ir.WalkResult:
        if not names or operation.name in names:
            found.append(operation)
        return ir.WalkResult.ADVANCE

    root.walk(visit)
    return found


def producer(value: ir.Value, *names: str) -> ir.Operation | None:
    """The operation that makes `value`, if there is one and it has one of `names`."""
    if isinstance(value.owner, ir.Block):
        return None
    operation = value.owner.operation
    return operation if not names or operation.name in names else None


def insert(
    before: ir.Operation,
    name: str,
    operands: Sequence[ir.Value],
    result: ir.Type,
    attributes: Mapping[str, ir.Attribute] | None = None,
) -> ir.Value:
    """Makes an operation with one result, at the place and the location of `before`."""
    return ir.Operation.create(
        name,
        results=[result],
        operands=list(operands),
        attributes=dict(attributes or {}),
        loc=before.location,
        ip=ir.InsertionPoint(before),
    ).result


def replace(operation: ir.Operation, value: ir.Value) -> None:
    operation.results[0].replace_all_uses_with(value)
    operation.erase()


def public_functions(module: ir.Operation) -> dict[str, ir.Operation]:
    operations = [operation.operation for operation in module.regions[0].blocks[0]]
    return {
        it.attributes["sym_name"].value: it
        for it in operations
        if it.name in ("func.func", "util.func")
        and (
            "sym_visibility" not in it.attributes
            or it.attributes["sym_visibility"].value == "public"
        )
    }


def source_operators(operation: ir.Operation, model: Model) -> list[Operator]:
    """The TensorFlow Lite operators that `operation` may come from: one, unless names repeat."""
    location = operation.location
    while isinstance(location, ir.FusedLoc):
        location = location.locations[0]
    return model.operators.get(location.name_str if isinstance(location, ir.NameLoc) else "", [])
