"""The compiler moves the loads and stores of a global past a loop or a branch that uses it too, so
a load after the loop gives the value from before it. It moves nothing past a call."""

from iree.compiler import ir

from ..editing import find
from ..mending import Phase, mend
from ..model import Model

FENCE = "__global_fence"
# An empty function would be dropped.
DEFINITION = f"""util.func private @{FENCE}() attributes {{inlining_policy = #util.inline.never}} {{
    %zero = arith.constant 0 : i32
    %kept = util.optimization_barrier %zero : i32
    util.return
}}"""
STORES = ("util.global.store", "ml_program.global_store")
USES = (*STORES, "util.global.load", "ml_program.global_load", "func.call", "util.call")


@mend(Phase.IMPORTED, formats={"mlir", "tflite"})
def fence_control_flow(module: ir.Operation, model: Model) -> None:
    if not find(module, *STORES):
        return
    fenced: set[ir.Operation] = set()
    for each in find(module, "scf.for", "scf.if", "scf.while", "scf.index_switch"):
        if not find(each, *USES):
            continue
        owner = each.parent
        while owner.name != "builtin.module":
            owner = owner.parent
        if owner not in fenced:
            fenced.add(owner)
            parsed = ir.Module.parse(DEFINITION)
            parsed.body.operations[0].clone(ir.InsertionPoint(owner.regions[0].blocks[0]))
        callee = {"callee": ir.FlatSymbolRefAttr.get(FENCE)}
        for place in ir.InsertionPoint(each), ir.InsertionPoint.after(each):
            ir.Operation.create("util.call", attributes=callee, loc=each.location, ip=place)
