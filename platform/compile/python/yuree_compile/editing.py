"""Finding and making operations."""

from collections.abc import Iterable, Mapping, Sequence

from iree.compiler import ir

from .model import Model, Refusal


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


def constant(before: ir.Operation, number: int, kind: ir.Type) -> ir.Value:
    return insert(before, "arith.constant", [], kind, {"value": ir.IntegerAttr.get(kind, number)})


def integer_of(value: ir.Value) -> int | None:
    """The number that `value` is, as signed, if it is a constant."""
    operation = producer(value, "arith.constant")
    attribute = operation.attributes["value"] if operation else None
    return int(attribute.value) if isinstance(attribute, ir.IntegerAttr) else None


def splice(before: ir.Operation, function: str, *arguments: ir.Value) -> ir.Value:
    """Puts the body of a function, which is given as MLIR, before an operation. Gives its result."""
    return splice_all(before, function, *arguments)[0]


def splice_all(before: ir.Operation, function: str, *arguments: ir.Value) -> list[ir.Value]:
    parsed = ir.Module.parse(function)
    body = parsed.body.operations[0].regions[0].blocks[0]
    for parameter, argument in zip(body.arguments, arguments, strict=True):
        parameter.replace_all_uses_with(argument)
    *operations, end = body.operations
    for operation in operations:
        for inner in find(operation.operation):
            inner.location = before.location
        operation.move_before(before)
    return list(end.operands)


def elementwise(
    before: ir.Operation,
    tensor: ir.Value,
    body: str,
    element: ir.Type,
    other: ir.Value | None = None,
) -> ir.Value:
    """Maps each element `%x` of a tensor of fixed shape to the `%y` that `body` computes.

    The elements of `other`, which has the same rank and broadcasts with it, are `%z`.
    """
    tensors = [tensor] if other is None else [tensor, other]
    types = [it.type for it in tensors]
    if not all(it.has_static_shape for it in types):
        raise Refusal(f"a fault of the tools cannot be mended for {tensor.type}\nfix its sizes")
    shape = [max(sizes) for sizes in zip(*(it.shape for it in types), strict=True)]
    result = ir.RankedTensorType.get(shape, element)

    def indexing(kind: ir.Type) -> ir.Attribute:
        indices = [
            ir.AffineDimExpr.get(axis) if size == shape[axis] else ir.AffineConstantExpr.get(0)
            for axis, size in enumerate(kind.shape)
        ]
        return ir.AffineMapAttr.get(ir.AffineMap.get(len(shape), 0, indices))

    def listed(items: Iterable[object]) -> str:
        return ", ".join(map(str, items))

    named = dict(zip("xz", types, strict=False))
    function = f"""func.func @map({listed(f"%{name}s: {it}" for name, it in named.items())})
            -> {result} {{
        %empty = tensor.empty() : {result}
        %mapped = linalg.generic {{
            indexing_maps = [{listed(map(indexing, [*types, result]))}],
            iterator_types = [{listed(['"parallel"'] * result.rank)}]
        }} ins({listed(f"%{name}s" for name in named)} : {listed(types)}) outs(%empty : {result}) {{
        ^body({listed(f"%{name}: {it.element_type}" for name, it in named.items())},
                %unused: {element}):
            {body}
            linalg.yield %y : {element}
        }} -> {result}
        return %mapped : {result}
    }}"""
    return splice(before, function, *tensors)


def on_virtual_machine(operation: ir.Operation, model: Model) -> bool:
    """Whether `operation` becomes bytecode, as `vmla`'s kernels do, and all outside a kernel."""
    if "vmla" in model.drivers or not model.drivers:
        return True
    while operation := operation.parent:
        if operation.name == "builtin.module" and operation.parent:
            return False
    return True
