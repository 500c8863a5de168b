"""Finding and making operations."""

from collections.abc import Mapping, Sequence

from iree.compiler import ir

from .model import Model, Operator, Refusal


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


def constant(before: ir.Operation, number: int, kind: ir.Type) -> ir.Value:
    return insert(before, "arith.constant", [], kind, {"value": ir.IntegerAttr.get(kind, number)})


def integer_of(value: ir.Value) -> int | None:
    """The number that `value` is, as signed, if it is a constant."""
    operation = producer(value, "arith.constant")
    attribute = operation.attributes["value"] if operation else None
    return int(attribute.value) if isinstance(attribute, ir.IntegerAttr) else None


def splice(before: ir.Operation, function: str, *arguments: ir.Value) -> ir.Value:
    """Puts the body of a function, which is given as MLIR, before an operation. Gives its result."""
    parsed = ir.Module.parse(function)
    body = parsed.body.operations[0].regions[0].blocks[0]
    for parameter, argument in zip(body.arguments, arguments, strict=True):
        parameter.replace_all_uses_with(argument)
    *operations, end = body.operations
    for operation in operations:
        for inner in find(operation.operation):
            inner.location = before.location
        operation.move_before(before)
    return end.operands[0]


def elementwise(before: ir.Operation, tensor: ir.Value, body: str, element: ir.Type) -> ir.Value:
    """Maps each element `%x` of a tensor of fixed shape to the `%y` that `body` computes."""
    if not tensor.type.has_static_shape:
        raise Refusal(f"a fault of the tools cannot be mended for {tensor.type}\nfix its sizes")
    result = ir.RankedTensorType.get(tensor.type.shape, element)
    identity = ir.AffineMapAttr.get(ir.AffineMap.get_identity(result.rank))
    iterators = ", ".join(['"parallel"'] * result.rank)
    function = f"""func.func @map(%tensor: {tensor.type}) -> {result} {{
        %empty = tensor.empty() : {result}
        %mapped = linalg.generic {{
            indexing_maps = [{identity}, {identity}], iterator_types = [{iterators}]
        }} ins(%tensor : {tensor.type}) outs(%empty : {result}) {{
        ^body(%x: {tensor.type.element_type}, %unused: {element}):
            {body}
            linalg.yield %y : {element}
        }} -> {result}
        return %mapped : {result}
    }}"""
    return splice(before, function, tensor)


def on_virtual_machine(operation: ir.Operation, model: Model) -> bool:
    """Whether `operation` becomes bytecode, as `vmla`'s kernels do, and all outside a kernel."""
    if "vmla" in model.drivers or not model.drivers:
        return True
    while operation := operation.parent:
        if operation.name == "builtin.module" and operation.parent:
            return False
    return True
