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

from . import library, mends, onnx_inline, signature
from .model import Model, Refusal


class Phase(Enum):
    """Where the compiler stops, in order. Each stop costs a start of the compiler."""

    GRAPH = "graph"
    """An ONNX model before it is imported. A mend here takes an `onnx_editing.Graph`."""
    IMPORTED = "imported"
    """As the importer or the user wrote it: TOSA, `torch.operator` or anything else."""
    INPUT = "input"
    """Linalg on tensors, before fusion."""
    PREPROCESSING = "preprocessing"
    """The same, once the targets are known."""
    FLOW = "flow"
    """Fused kernels on tensors. The need to stop here shows at STREAM, and the compiler goes back."""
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
    For FLOW, it sees the IR at STREAM.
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
    """Applies the mends of `phase`. Gives the phases that must follow the imported IR, or that
    must come before STREAM after all."""
    names = [it.name for it in all_mends()]
    for name in set(model.without) - set(names):
        raise Refusal(f"there is no mend `{name}`: choose among {', '.join(names)}")
    with ir.Context() as context, ir.Location.unknown():
        context.enable_multithreading(False)
        parsed = ir.Module.parse(program.read_bytes())
        module = parsed.operation
        if phase is Phase.IMPORTED and model.format == "onnx":
            onnx_inline.expand(module)
        apply(model, phase, module)
        if phase is Phase.IMPORTED:
            library.name_linked(module, model)
        elif phase is Phase.STREAM:
            signature.store(module, model)
            library.name_sole(module, model)
        module.verify()
        with mended.open("wb") as file:
            module.write_bytecode(file)
        if phase is Phase.STREAM:
            return missed_phases(module, model)
        return later_phases(module, model) if phase is Phase.IMPORTED else []


def missed_phases(stream: ir.Operation, model: Model) -> list[Phase]:
    flow_mends = [it for it in all_mends() if it.phase is Phase.FLOW and it.suits(model)]
    can_go_back = not model.first_phase.startswith("flow")
    return (
        [Phase.FLOW] if can_go_back and any(it.only_if(stream, model) for it in flow_mends) else []
    )


def later_phases(imported: ir.Operation, model: Model) -> list[Phase]:
    suitable = [it for it in all_mends() if it.suits(model) and it.phase is not Phase.FLOW]
    wanted = {it.phase for it in suitable if it.only_if(imported, model)}
    wanted = (wanted | {Phase.STREAM}) - {Phase.GRAPH, Phase.IMPORTED}
    # The compiler cannot stop at a phase that it starts after.
    if model.first_phase != "start":
        wanted -= {Phase.INPUT, Phase.PREPROCESSING}
    if model.first_phase.startswith(("stream", "executable", "hal", "vm")):
        wanted.discard(Phase.STREAM)
    return [phase for phase in Phase if phase in wanted]
