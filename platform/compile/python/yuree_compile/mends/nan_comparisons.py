"""The virtual machine's compiler simplifies comparisons as if there were no NaN: `a >= b` becomes
`not a < b`, and `a == a` true. Only "less", "less or equal" and the test for NaN come through.

This touches `vmla`'s kernels, and on every driver the code that runs between kernels.
"""

from enum import IntEnum

from iree.compiler import ir

from ..editing import constant, find, insert, on_virtual_machine, producer, replace
from ..mending import Phase, mend
from ..model import Model

Predicate = IntEnum(
    "Predicate", "FALSE OEQ OGT OGE OLT OLE ONE ORD UEQ UGT UGE ULT ULE UNE UNO TRUE", start=0
)
MIRRORED = {
    Predicate.OGT: Predicate.OLT,
    Predicate.OGE: Predicate.OLE,
    Predicate.UGT: Predicate.ULT,
    Predicate.UGE: Predicate.ULE,
}
WRONG_ON_EQUAL_OPERANDS = (Predicate.OEQ, Predicate.OLE, Predicate.ULT, Predicate.UNE)
WRONG_WHEN_NEGATED = (Predicate.OEQ, Predicate.UEQ, Predicate.UNE)


@mend(Phase.STREAM)
def keep_nans(module: ir.Operation, model: Model) -> None:
    for operation in find(module, "arith.cmpf"):
        if isinstance(operation.result.type, ir.IntegerType) and on_virtual_machine(
            operation, model
        ):
            respell(operation)


def respell(operation: ir.Operation) -> None:
    boolean, (left, right) = operation.result.type, operation.operands

    def compare(predicate: Predicate) -> ir.Value:
        number = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), int(predicate))
        return insert(operation, "arith.cmpf", [left, right], boolean, {"predicate": number})

    def ordered() -> ir.Value:
        operands = [compare(Predicate.UNO), constant(operation, 1, boolean)]
        return insert(operation, "arith.xori", operands, boolean)

    predicate = Predicate(operation.attributes["predicate"].value)
    if predicate in MIRRORED:
        predicate, left, right = MIRRORED[predicate], right, left
    is_negated = any(use.owner.operation.name == "arith.xori" for use in operation.result.uses)
    needs_test = (
        # The machine's own `cmp.ne.o` is true of NaN.
        predicate is Predicate.ONE
        or (predicate in WRONG_WHEN_NEGATED and is_negated)
        or (predicate in WRONG_ON_EQUAL_OPERANDS and may_become_one(left, right))
    )
    if predicate is Predicate.ORD:
        value = ordered()
    elif not needs_test:
        value = compare(predicate)
    elif predicate < Predicate.ORD:
        value = insert(operation, "arith.andi", [compare(predicate), ordered()], boolean)
    else:
        value = insert(
            operation, "arith.ori", [compare(predicate), compare(Predicate.UNO)], boolean
        )
    replace(operation, value)


def may_become_one(left: ir.Value, right: ir.Value, depth: int = 8) -> bool:
    """Whether later passes could find that two values are the same."""
    if left == right or depth == 0:
        return True
    first, second = producer(left), producer(right)
    if first and second:
        if first.name == second.name == "arith.constant":
            return bool(first.attributes["value"] == second.attributes["value"])
        pairs = zip(first.operands, second.operands, strict=False)
        return first.name == second.name and all(may_become_one(*it, depth - 1) for it in pairs)
    if first or second or left.owner != right.owner:
        return False
    owner = left.owner.owner.operation
    if not owner.name.startswith("linalg.") or len(owner.operands) != len(left.owner.arguments):
        # Inlining may give a function the same value twice.
        return bool(owner.name == "util.func")
    left, right = (owner.operands[ir.BlockArgument(it).arg_number] for it in (left, right))
    return may_become_one(left, right, depth - 1)
