"""A global that is only ever given the value of another, or one constant, is replaced by that. So
a delay line loses its delay, and a global its first value. A barrier hides the source."""

from iree.compiler import ir

from ..barriers import dependents, materialise
from ..editing import find
from ..mending import Phase, mend
from ..model import Model


def has_stores(module: ir.Operation, model: Model) -> bool:
    return bool(find(module, "util.global.store", "ml_program.global_store"))


# The TensorFlow Lite importer also stores each global's first value, in its reset function.
@mend(Phase.INPUT, formats={"mlir"}, only_if=has_stores)
def hide_stored_values(module: ir.Operation, model: Model) -> None:
    stores = [it for it in find(module, "util.global.store") if not is_in_initialiser(it)]
    variables = {it.attributes["global"].value for it in stores}
    derived: dict[str, set[ir.Value]] = {name: set() for name in variables}
    for load in find(module, "util.global.load"):
        if (name := load.attributes["global"].value) in variables:
            derived[name] |= dependents(load.result, load)
    for store in stores:
        sources = {name for name, values in derived.items() if store.operands[0] in values}
        # An update of a global from itself alone is safe, and stays in place.
        if sources != {store.attributes["global"].value}:
            store.operands[0] = materialise(store, store.operands[0])


def is_in_initialiser(operation: ir.Operation) -> bool:
    while operation := operation.parent:
        if operation.name == "util.initializer":
            return True
    return False
