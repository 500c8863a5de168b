"""Finds the mends, and applies those of a phase to the parsed IR.

A mend is a file in `mends/` with one function that `@mend` marks. Those of one phase run in the
order of their files' names.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from iree.compiler import ir

from . import mends, signature
from .model import Model, Refusal


class Phase(Enum):
    """Where the compiler stops, in order. Each stop costs a start of the compiler."""

    GRAPH = "graph"
    """An ONNX model before it is imported. A mend here takes an `onnx_editing.Graph`."""
    IMPORTED = "imported"
    """As the importer or the user wrote it: TOSA, `torch.operator` or anything else."""
    INPUT = "input"
    """Linalg on tensors, before fusion."""
    STREAM = "stream"
    """Fused kernels, and the commands that run them."""
    SPIRV = "spirv"
    """Vulkan kernels, just before they become SPIR-V. A mend here can only refuse the model."""


Rewrite = Callable[[Any, Model], None]
Condition = Callable[[ir.Operation, Model], bool]


@dataclass(frozen=True)
class Mend:
    name: str
    phase: Phase
    formats: Collection[str]
    drivers: Collection[str]
    only_if: Condition
    rewrite: Rewrite

    def suits(self, model: Model) -> bool:
        suits_format = not self.formats or model.format in self.formats
        suits_driver = not self.drivers or any(it in self.drivers for it in model.drivers)
        return suits_format and suits_driver and self.name not in model.without


def mend(
    phase: Phase,
    formats: Collection[str] = (),
    drivers: Collection[str] = (),
    only_if: Condition = lambda module, model: True,
) -> Callable[[Rewrite], Mend]:
    """Marks a function that edits the module in place, or raises a `Refusal`.

    `only_if` sees the imported IR, and says whether the compiler must stop at `phase` for it.
    """

    def mark(rewrite: Rewrite) -> Mend:
        name = rewrite.__module__.rpartition(".")[2]
        return Mend(name, phase, formats, drivers, only_if, rewrite)

    return mark


@functools.cache
def all_mends() -> list[Mend]:
    names = sorted(file.name for file in pkgutil.iter_modules(mends.__path__))
    files = [importlib.import_module(f"{mends.__name__}.{name}") for name in names]
    return [it for file in files for it in vars(file).values() if isinstance(it, Mend)]


def apply(model: Model, phase: Phase, program: object) -> None:
    for each in all_mends():
        if each.phase is phase and each.suits(model):
            each.rewrite(program, model)


def run(model: Model, phase: Phase, program: Path, mended: Path) -> list[Phase]:
    """Applies the mends of `phase`. For the imported IR, gives the phases that must follow."""
    names = [it.name for it in all_mends()]
    for name in set(model.without) - set(names):
        raise Refusal(f"there is no mend `{name}`: choose among {', '.join(names)}")
    with ir.Context() as context, ir.Location.unknown():
        context.enable_multithreading(False)
        parsed = ir.Module.parse(program.read_bytes())
        module = parsed.operation
        apply(model, phase, module)
        if phase is Phase.IMPORTED:
            signature.name_functions(module, model)
            name_library(module, model)
        elif phase is Phase.STREAM:
            signature.store(module, model)
        module.verify()
        with mended.open("wb") as file:
            module.write_bytecode(file)
        return later_phases(module, model) if phase is Phase.IMPORTED else []


def name_library(module: ir.Operation, model: Model) -> None:
    """The symbol of static kernels, which firmware links by name, comes from this location."""
    if model.format == "tflite":
        module.location = ir.Location.unknown()
    elif isinstance(module.location, ir.FileLineColLoc) and module.location.filename == "-":
        module.location = ir.Location.file("<stdin>", 0, 0)


def later_phases(imported: ir.Operation, model: Model) -> list[Phase]:
    wanted = {it.phase for it in all_mends() if it.suits(model) and it.only_if(imported, model)}
    wanted = (wanted | {Phase.STREAM}) - {Phase.GRAPH, Phase.IMPORTED}
    # The compiler cannot stop at a phase that it starts after.
    if model.first_phase != "start":
        wanted.discard(Phase.INPUT)
    if model.first_phase.startswith(("stream", "executable", "hal", "vm")):
        wanted.discard(Phase.STREAM)
    return [phase for phase in Phase if phase in wanted]
