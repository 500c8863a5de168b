"""Gives each of a model's functions its name, and stores its signature as `yuree_core` reads it."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from iree.compiler import ir

from .editing import find, producer, public_functions
from .model import Function, Model, Port, Refusal

REFLECTION = "iree.reflection"
# As many names of dimensions as the runtime compares.
MAX_LABELS = 64


def store(module: ir.Operation, model: Model) -> None:
    for function, variants in exports(module, model):
        body, labels = variants[-1], list[str]()
        arguments = body.regions[0].blocks[0].arguments
        results = find(body, "util.return")[0].operands
        if len(arguments) < len(function.inputs) or len(results) < len(function.results):
            raise Refusal(f"the importer lost inputs or results of `{function.name}`")
        inputs = map(as_compiled, function.inputs, map(imported_type, arguments))
        outputs = map(as_compiled, function.results, map(exported_type, results))
        entries = {
            "yuree.inputs": "".join(line(port, labels) for port in inputs),
            "yuree.results": "".join(line(port, labels) for port in outputs),
            "yuree.dimensions": "".join(map(one_line, labels)),
        }
        for variant in variants:
            reflect(variant, {name: text for name, text in entries.items() if text})


def exports(module: ir.Operation, model: Model) -> Iterator[tuple[Function, list[ir.Operation]]]:
    """Each of the model's functions with its export, and then any `$async` one that this calls."""
    public = public_functions(module)
    for function in model.functions:
        # An importer may respell the name of a sole function, and puts it first.
        name = function.name if len(model.functions) > 1 else next(iter(public), "")
        name = name.removesuffix("$async")
        if name not in public:
            raise Refusal(f"the importer lost the function `{function.name}`: export it on its own")
        yield function, [public[it] for it in (name, f"{name}$async") if it in public]


def imported_type(argument: ir.Value) -> ir.Type | None:
    users = (use.owner.operation for use in argument.uses)
    user = next((it for it in users if it.name == "stream.tensor.import"), None)
    return user.attributes["result_encoding"].value if user else None


def exported_type(result: ir.Value) -> ir.Type | None:
    export = producer(result, "stream.tensor.export")
    return export.attributes["source_encoding"].value if export else None


def as_compiled(port: Port, tensor: ir.Type | None) -> Port:
    """The compiler knows more sizes than the model states, and its flags can change types."""
    if tensor is None or port.element is None:
        return port if port.has_rank else replace(port, element=None)
    stated = port.dims if len(port.dims) == tensor.rank else [""] * tensor.rank
    dims = [
        stated[axis] if tensor.is_dynamic_dim(axis) else size
        for axis, size in enumerate(tensor.shape)
    ]
    element = port.element
    if isinstance(tensor.element_type, ir.FloatType):
        element = str(tensor.element_type)
    elif isinstance(tensor.element_type, ir.IntegerType) and element != "i1":
        element = f"{'ui' if port.is_unsigned else 'i'}{tensor.element_type.width}"
    return replace(port, dims=dims, element=element)


def line(port: Port, labels: list[str]) -> str:
    """`TYPE SCALE ZERO_POINT NAME`"""
    kind = (
        "".join(f"{dimension(it, labels)}x" for it in port.dims) + port.element
        if port.element
        else "-"
    )
    quantisation = "- -"
    if port.quantisation:
        quantisation = f"{struct.pack('>f', port.quantisation[0]).hex()} {port.quantisation[1]}"
    return f"{kind} {quantisation} {one_line(port.name)}"


def dimension(size: int | str, labels: list[str]) -> str:
    if isinstance(size, int):
        return str(size)
    if size and size not in labels and len(labels) < MAX_LABELS:
        labels.append(size)
    return f"#{labels.index(size)}" if size in labels else "?"


def one_line(name: str) -> str:
    return name.replace("\n", " ").replace("\0", " ") + "\n"


def reflection(function: ir.Operation) -> dict[str, ir.Attribute]:
    return {entry.name: entry.attr for entry in function.attributes.get(REFLECTION, [])}


def reflect(function: ir.Operation, entries: dict[str, str]) -> None:
    added = {name: ir.StringAttr.get(text) for name, text in entries.items()}
    function.attributes[REFLECTION] = ir.DictAttr.get(reflection(function) | added)
