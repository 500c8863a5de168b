"""Gives each of a model's functions its name and its stored signature."""

from collections.abc import Iterator

from iree.compiler import ir

from .editing import public_functions
from .model import Function, Model, Refusal

REFLECTION = "iree.reflection"


def name_functions(module: ir.Operation, model: Model) -> None:
    """Names each of several TensorFlow Lite functions after its signature, not its subgraph."""
    if len(model.functions) > 1:
        for function in public_functions(module).values():
            if "tf_saved_model.exported_names" in function.attributes:
                function.attributes["sym_name"] = function.attributes[
                    "tf_saved_model.exported_names"
                ][0]


def store(module: ir.Operation, model: Model) -> None:
    for function, operation in exports(module, model):
        reflect(operation, dict(function.attributes))


def exports(module: ir.Operation, model: Model) -> Iterator[tuple[Function, ir.Operation]]:
    """Each of the model's functions with its export, and again with any `$async` variant."""
    public = public_functions(module)
    for function in model.functions:
        # An importer may respell the name of a sole function, and puts it first.
        name = function.name if len(model.functions) > 1 else next(iter(public), "")
        name = name.removesuffix("$async")
        if name not in public:
            raise Refusal(f"the importer lost the function `{function.name}`: export it on its own")
        yield from ((function, public[it]) for it in (name, f"{name}$async") if it in public)


def reflection(function: ir.Operation) -> dict[str, ir.Attribute]:
    entries = function.attributes.get(REFLECTION, [])
    return {entry.name: entry.attr for entry in entries}


def reflect(function: ir.Operation, entries: dict[str, str]) -> None:
    added = {name: ir.StringAttr.get(text) for name, text in entries.items()}
    function.attributes[REFLECTION] = ir.DictAttr.get(reflection(function) | added)
