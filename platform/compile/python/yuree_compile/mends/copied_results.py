"""Where a kernel reads no tensor, the compiler runs it again in place of copying one of its
results, and then always takes the first. A ScatterElements has such a kernel, unless its constants
are folded.

A barrier hides where the other results come from.
"""

from iree.compiler import ir

from ..editing import find, insert
from ..mending import Phase, mend
from ..model import Model


def has_such_a_kernel(module: ir.Operation, model: Model) -> bool:
    for executable in find(module, "stream.executable"):
        types = [str(it.result.type) for it in find(executable, "stream.binding.subspan")]
        if len(types) > 1 and all("<writeonly:" in it for it in types):
            return True
    return False


@mend(Phase.FLOW, only_if=has_such_a_kernel)
def hide_later_results(module: ir.Operation, model: Model) -> None:
    for dispatch in find(module, "flow.dispatch"):
        if any(isinstance(it.type, ir.ShapedType) for it in dispatch.operands):
            continue
        for result in list(dispatch.results)[1:]:
            hidden = insert(dispatch, "util.optimization_barrier", [result], result.type)
            hidden.owner.move_after(dispatch)
            result.replace_all_uses_except(hidden, hidden.owner.operation)
