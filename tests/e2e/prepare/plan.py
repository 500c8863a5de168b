"""Programs, their cases and their answers, and the `plan.json` that holds them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from iree.runtime.dtypes import map_dtype_to_hal_element_type
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A tensor, a plain `i32` or `f32`, or a `!util.buffer`.
Value: TypeAlias = Array | np.generic | int | float | bytes


@dataclass
class Call:
    function: str
    inputs: Sequence[Value] = ()
    results: Sequence[Value] = ()
    absolute: float = 1e-5
    relative: float = 1e-4
    fails: bool = False

    def encode(self) -> dict[str, object]:
        return {
            **vars(self),
            "inputs": [encode(value) for value in self.inputs],
            "results": [encode(value) for value in self.results],
        }


@dataclass
class Program:
    """The calls of one case share the module's state. Each case starts afresh."""

    name: str
    source: str
    cases: dict[str, list[Call]] = field(default_factory=dict)
    is_assembly: bool = False

    def encode(self) -> dict[str, object]:
        cases = [
            {"name": name, "calls": [call.encode() for call in calls]}
            for name, calls in self.cases.items()
        ]
        return {"name": self.name, "has_state": "global" in self.source, "cases": cases}

    def write(self, folder: Path, suite: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        source = folder / ("model.vmasm" if self.is_assembly else "model.mlir")
        source.write_text(self.source, encoding="utf-8")
        (folder / "plan.json").write_text(json.dumps({"suite": suite, **self.encode()}))


def is_wanted(program: str, only: str) -> bool:
    """Whether `only`, which is empty, `PROGRAM` or `PROGRAM/CASE`, leaves the program in."""
    return not only or f"{only}/".startswith(f"{program}/")


def encode(value: Value) -> dict[str, object]:
    if isinstance(value, np.ndarray | np.generic):
        element = map_dtype_to_hal_element_type(value.dtype)
        if element is None:
            raise TypeError(f"IREE has no tensors of {value.dtype}")
        data = value.tobytes().hex()
        return {"tensor": {"element": int(element), "shape": value.shape, "data": data}}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, int):
        return {"integer": value}
    if isinstance(value, float):
        return {"float": value}
    raise TypeError(f"a {type(value).__name__} cannot be passed to a function")
