"""The virtual machine keeps a narrow integer in a 32-bit register, with whatever upper bits it
got: a load extends the sign, a truncation clears it, a sum overflows into it. The compiler then
gives the whole register to operations that read a sign or a magnitude.

Such an operation is done in 32 bits on extended operands, unless their upper bits are right as
they are. This touches `vmla`'s kernels, and on every driver the code that runs between kernels.
"""

from enum import Flag

from iree.compiler import ir
from iree.compiler.passmanager import PassManager

from ..editing import constant, find, insert, integer_of, on_virtual_machine, producer, replace
from ..mending import Phase, mend
from ..model import Model, Refusal


class Upper(Flag):
    """What the bits of a register above a narrow integer are known to be."""

    UNKNOWN = 0
    SIGN = 1
    ZERO = 2
    EITHER = SIGN | ZERO


# What each operation that reads those bits can take, the same for all operands. Extending the sign
# keeps the order of unsigned numbers.
TAKES = {
    **dict.fromkeys(["arith.maxsi", "arith.minsi", "arith.divsi", "arith.remsi"], Upper.SIGN),
    **dict.fromkeys(["arith.shrsi", "math.absi", "arith.index_cast"], Upper.SIGN),
    **dict.fromkeys(
        ["arith.divui", "arith.remui", "arith.shrui", "arith.index_castui"], Upper.ZERO
    ),
    **dict.fromkeys(["arith.maxui", "arith.minui"], Upper.EITHER),
}
# These go wrong on any operands. The compiler expands the divisions into narrow arithmetic.
ALWAYS_WIDENED = {
    **dict.fromkeys(["arith.ceildivsi", "arith.floordivsi"], Upper.SIGN),
    **dict.fromkeys(["arith.ceildivui", "math.ctlz"], Upper.ZERO),
}
# Of `arith.cmpi`.
EQUALITIES, SIGNED_ORDERS = range(2), range(2, 6)
ROUNDS = 3


@mend(Phase.STREAM)
def extend_operands(module: ir.Operation, model: Model) -> None:
    # The compiler narrows some operations again, so the mend must outlast its simplifications.
    for _ in range(ROUNDS):
        if not mend_all(module, model):
            return
        PassManager.parse("builtin.module(canonicalize, cse)").run(module)
    raise Refusal(
        "IREE would misread the sign of 8-bit or 16-bit integers, and undoes the mend\n"
        "use the release of its tools that Yuree is tested with, or --driver=cpu"
    )


def mend_all(module: ir.Operation, model: Model) -> bool:
    """Says whether anything needed it."""
    names = [*TAKES, *ALWAYS_WIDENED, "arith.cmpi", "arith.addi", "arith.subi", "scf.for"]
    has_changed = False
    for operation in find(module, *names):
        width = narrow_width(operation.operands[0])
        if not width or not on_virtual_machine(operation, model):
            continue
        if operation.name in ("arith.addi", "arith.subi"):
            # Branches and selections test all of a Boolean's register, so it must not overflow.
            if width == 1:
                kind, has_changed = operation.result.type, True
                replace(operation, insert(operation, "arith.xori", operation.operands, kind))
        elif operation.name == "scf.for":
            if any(Upper.SIGN not in upper(bound) for bound in operation.operands[:3]):
                raise Refusal(f"IREE miscounts a loop over i{width}: count in i32 or index")
        elif extension := needed_extension(operation):
            widen(operation, extension)
            has_changed = True
    return has_changed


def needed_extension(operation: ir.Operation) -> Upper | None:
    if operation.name in ALWAYS_WIDENED:
        return ALWAYS_WIDENED[operation.name]
    takes = TAKES.get(operation.name)
    if takes is None:
        is_signed = operation.attributes["predicate"].value in SIGNED_ORDERS
        takes = Upper.SIGN if is_signed else Upper.EITHER
    # A shift reads only the low bits of its amount.
    operands = operation.operands[:1] if ".shr" in operation.name else operation.operands
    if takes & common(list(operands)):
        return None
    return Upper.SIGN if takes is Upper.SIGN else Upper.ZERO


def narrow_width(value: ir.Value) -> int | None:
    is_narrow = isinstance(value.type, ir.IntegerType) and value.type.width < 32
    return value.type.width if is_narrow else None


def common(values: list[ir.Value], depth: int = 8) -> Upper:
    known = Upper.EITHER
    for value in values:
        known &= upper(value, depth)
    return known


def upper(value: ir.Value, depth: int = 8) -> Upper:
    """What the compiler will leave above `value`, whose producers are already mended."""
    width, number, operation = narrow_width(value), integer_of(value), producer(value)
    if width == 1:
        return Upper.ZERO
    if number is not None:
        return Upper.SIGN if number < 0 else Upper.EITHER
    if is_loaded(value):
        return Upper.SIGN if width in (8, 16) else Upper.UNKNOWN
    match operation.name if operation and depth else None:
        case "arith.trunci":
            return Upper.ZERO
        case "arith.extsi" | "arith.maxsi" | "arith.minsi":
            return Upper.SIGN
        case "arith.extui":
            return Upper.EITHER
        case "arith.andi" | "arith.ori" | "arith.xori" | "arith.select" if operation:
            return common(list(operation.operands)[-2:], depth - 1)
    return Upper.UNKNOWN


def is_loaded(value: ir.Value) -> bool:
    """Whether `value` is an element of a linalg operand, and so comes from memory."""
    if producer(value):
        return False
    owner = value.owner.owner.operation
    if not owner.name.startswith("linalg.") or len(owner.operands) != len(value.owner.arguments):
        return False
    operand = owner.operands[ir.BlockArgument(value).arg_number]
    # The compiler may use the value of a fill in place of its elements.
    fill = producer(operand, "linalg.fill")
    is_forwarded = fill is not None and integer_of(fill.operands[0]) is None
    return isinstance(operand.type, ir.RankedTensorType) and not is_forwarded


def widen(operation: ir.Operation, extension: Upper) -> None:
    i32, result = ir.IntegerType.get_signless(32), operation.result.type
    operands, width = list(operation.operands), operation.operands[0].type.width
    attributes = {name: operation.attributes[name] for name in operation.attributes}
    is_equality = operation.name == "arith.cmpi" and attributes["predicate"].value in EQUALITIES
    if is_equality and all(integer_of(it) is None for it in operands):
        # The compiler would take two extensions off an equality again.
        narrow = operands[0].type
        operands = [
            insert(operation, "arith.xori", operands, narrow),
            constant(operation, 0, narrow),
        ]
    operands = [extend(operation, it, extension) for it in operands]

    if operation.name == "arith.cmpi":
        value = insert(operation, operation.name, operands, result, attributes)
    elif operation.name.startswith("arith.index_cast"):
        # Likewise an extension off a cast, unless something stands between them.
        offset = 1 << (width - 1)
        raised = insert(operation, "arith.addi", [*operands, constant(operation, offset, i32)], i32)
        index = insert(operation, "arith.index_cast", [raised], result)
        value = insert(
            operation, "arith.subi", [index, constant(operation, offset, result)], result
        )
    else:
        value = insert(operation, operation.name, operands, i32, attributes)
        is_extremum = operation.name.startswith(("arith.max", "arith.min"))
        if is_extremum and all(is_extended(it) for it in operands):
            # And both off an extremum that is truncated at once.
            mask = constant(operation, (1 << width) - 1, i32)
            value = insert(operation, "arith.andi", [value, mask], i32)
        elif operation.name == "math.ctlz":
            value = insert(
                operation, "arith.subi", [value, constant(operation, 32 - width, i32)], i32
            )
        value = insert(operation, "arith.trunci", [value], result)
    replace(operation, value)


def is_extended(value: ir.Value) -> bool:
    extension = producer(value, "arith.extsi", "arith.extui")
    return extension is not None and integer_of(extension.operands[0]) is None


def extend(before: ir.Operation, value: ir.Value, extension: Upper) -> ir.Value:
    i32, width = ir.IntegerType.get_signless(32), value.type.width
    if (truncation := producer(value, "arith.trunci")) and truncation.operands[0].type == i32:
        least = -(1 << (width - 1)) if extension is Upper.SIGN else 0
        low, high = bounds(truncation.operands[0])
        # What was clamped to fit needs neither the truncation nor the extension.
        if least <= low and high < least + (1 << width):
            return truncation.operands[0]
    return insert(before, "arith.extsi" if extension is Upper.SIGN else "arith.extui", [value], i32)


def bounds(value: ir.Value, depth: int = 8) -> tuple[int, int]:
    """The least and the greatest that an integer can be, as signed."""
    number, operation = integer_of(value), producer(value)
    if number is not None:
        return number, number
    if operation and depth and operation.name in ("arith.maxsi", "arith.minsi"):
        choose = max if operation.name == "arith.maxsi" else min
        lows, highs = zip(*(bounds(it, depth - 1) for it in operation.operands), strict=True)
        return choose(lows), choose(highs)
    if operation and operation.name == "arith.extsi":
        return bounds(operation.operands[0], 0)
    half = 1 << (value.type.width - 1)
    return -half, half - 1
