"""A trial is one call, or several if the model has state, which count as one with all their arrays.

Those are `.npy` files in a folder, as a runtime may crash.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..model import Function, Model, Port, Refusal
from . import comparison, inputs
from .runtimes import Array, OnnxRuntime, Runtime
from .tflite_runtimes import TensorFlowLite


class Trial:
    def __init__(self, model: Model, path: Path, function: int, folder: Path) -> None:
        self.function, self.folder = model.functions[function], folder
        self.runtime: Runtime
        self.calls = 1
        if model.format == "tflite":
            self.runtime = TensorFlowLite(path, self.function, len(model.functions) > 1)
            self.calls = self.runtime.calls
            self.function = repeated(self.function, self.calls)
        else:
            self.runtime = OnnxRuntime(path, self.function)

    def prepare(self, seed: int | None, style: int) -> tuple[bool, int]:
        """Writes the inputs and the expected results. Gives whether all are finite, and the calls."""
        if seed is None:
            arrays = self.load("inputs") * self.calls
        else:
            random = np.random.default_rng(seed)
            arrays = [
                inputs.generate(it, inputs.STYLES[style], random) for it in self.function.inputs
            ]
        expected = self.runtime.run(arrays)
        if not all(isinstance(it, np.ndarray) and it.dtype.kind in "biufc" for it in expected):
            raise Refusal("a result is not a tensor of numbers")
        if any(map(is_different, expected, self.runtime.run(arrays))):
            raise Refusal("the model's results are random")
        self.save("inputs", arrays)
        self.save("expected", expected)
        return all(np.isfinite(it).all() for it in expected), self.calls

    def judge(self) -> str | None:
        arrays = self.load("inputs"), self.load("expected"), self.load("actual")
        return comparison.difference(self.runtime, self.function, *arrays)

    def save(self, name: str, arrays: Sequence[Array]) -> None:
        with (self.folder / f"{name}.npy").open("wb") as file:
            for array in arrays:
                np.save(file, np.asarray(array, order="C"))

    def load(self, name: str) -> list[Array]:
        arrays = []
        with (self.folder / f"{name}.npy").open("rb") as file:
            while file.peek(1):
                arrays.append(np.load(file))
        return arrays


def repeated(function: Function, calls: int) -> Function:
    def of_each_call(ports: list[Port]) -> list[Port]:
        numbers = range(1, calls + 1)
        return [replace(it, name=f"{it.name} (call {n})") for n in numbers for it in ports]

    ports = map(of_each_call, (function.inputs, function.results))
    return Function(function.name, *ports) if calls > 1 else function


def is_different(first: Array, second: Array) -> bool:
    return not np.array_equal(first, second, equal_nan=first.dtype.kind in "fc")
