"""Names the library of native kernels, whose symbol firmware links by name."""

from iree.compiler import ir

from .editing import find
from .model import Model


def name_linked(module: ir.Operation, model: Model) -> None:
    """The compiler takes the name of several linked kernels from the module's location."""
    if model.library:
        module.location = ir.Location.file(model.library, 0, 0)
    elif model.format == "tflite":
        module.location = ir.Location.unknown()
    elif isinstance(module.location, ir.FileLineColLoc) and module.location.filename == "-":
        module.location = ir.Location.file("<stdin>", 0, 0)


def name_sole(module: ir.Operation, model: Model) -> None:
    """A sole kernel is not linked, and would give the library its own name."""
    executables = find(module, "stream.executable")
    if model.library and len(executables) == 1:
        name = f"{model.library}_linked"
        ir.SymbolTable.replace_all_symbol_uses(
            executables[0].attributes["sym_name"].value, name, module
        )
        ir.SymbolTable.set_symbol_name(executables[0], name)
