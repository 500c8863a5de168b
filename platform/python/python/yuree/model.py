"""Loading a model, and calling it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from yuree import _native
from yuree.compiling import SOURCE_SUFFIXES, File, Shapes, cached_module
from yuree.errors import InputError
from yuree.spec import Spec, as_argument

Inputs: TypeAlias = Sequence[Any] | Mapping[str, Any] | NDArray[Any]

MOST_THREADS = 1024
SHAPES_ADVICE = "A dynamic batch is compiled as 1, unless yuree.load gets other `shapes`."


@dataclass(frozen=True)
class Options:
    device: str
    arena: int | None
    fuel: int | None
    threads: int


def load(
    model: File | bytes,
    *,
    shapes: Shapes = (),
    parameters: File | Mapping[str, File] | None = None,
    device: str = "vmla",
    arena: int | None = None,
    fuel: int | None = None,
    threads: int = 1,
) -> "Model":
    """Loads a compiled model from its file or its bytes.

    A `.tflite`, `.onnx` or `.mlir` file is compiled first, for `shapes`, and kept in a cache.
    `parameters` is a file of weights, or one for each scope. Only the device `vmla` is a sandbox.
    `arena` limits the memory in bytes, `fuel` each call's work, and `threads` share that work.
    """
    if not re.fullmatch(r"(vmla|cpu|cuda|vulkan)(://\d+)?", device):
        raise ValueError(f"device must be vmla, cpu, cuda or vulkan, but is {device!r}")
    if not 1 <= threads <= MOST_THREADS:
        raise ValueError(f"threads must be from 1 to {MOST_THREADS}, but is {threads}")
    if min(arena or 0, fuel or 0) < 0:
        raise ValueError("arena and fuel cannot be negative")
    advice = None
    if isinstance(model, bytes | bytearray | memoryview):
        model = bytes(model)
    # Only a file's name makes it a source, so that no module from elsewhere starts the compiler.
    if not isinstance(model, bytes) and Path(model).suffix.lower() in SOURCE_SUFFIXES:
        model, advice = cached_module(model, device, shapes), SHAPES_ADVICE
    elif shapes:
        raise ValueError("a compiled model's shapes are settled: give them to yuree.compile")
    if not isinstance(parameters, Mapping):
        parameters = {} if parameters is None else {"": parameters}
    files = _native.Files(model, list(parameters.items()))
    return Model(files, Options(device, arena, fuel, threads), advice)


class Results(list[Any]):
    """A call's results in their order, which can also be looked up by name."""

    __slots__ = ("names",)
    names: tuple[str, ...]

    def __getitem__(self, key: str | SupportsIndex | slice) -> Any:  # noqa: ANN401
        if not isinstance(key, str):
            return super().__getitem__(key)
        if not key or key not in self.names:
            raise KeyError(f"there is no result {key!r}: the names are {self.names}")
        return super().__getitem__(self.names.index(key))


class Function:
    """One of a model's functions. All of them share the model's state."""

    def __init__(
        self,
        instance: _native.Instance,
        index: int,
        signature: tuple[str, list[dict[str, Any]], list[dict[str, Any]]],
        advice: str | None,
    ) -> None:
        self.name, inputs, outputs = signature
        self.inputs = tuple(map(_spec, inputs))
        self.outputs = tuple(map(_spec, outputs))
        self._call, self._index, self._advice = instance.call, index, advice
        self._dtypes = [None if it.is_number else it.dtype for it in self.inputs]
        self._input_names = [it.name for it in self.inputs]
        self._output_names = tuple(it.name for it in self.outputs)

    def run(self, inputs: Inputs = ()) -> Results:
        """Calls the function with a list of inputs, a dict of them by name, or a sole array.

        Contiguous arrays are not copied, so leave them unchanged until the call ends.
        """
        values = inputs[:] if type(inputs) is list else self._in_order(inputs)
        if len(values) != len(self._dtypes):
            raise InputError(f"`{self.name}` takes {self._listing()}, but got {len(values)}")
        for index, dtype in enumerate(self._dtypes):
            value = values[index]
            if type(value) is not np.ndarray or value.dtype is not dtype:
                values[index] = as_argument(self.inputs[index], index, value)
        try:
            results = Results(self._call(self._index, values))
        except InputError as error:
            if self._advice:
                error.add_note(self._advice)
            raise
        results.names = self._output_names
        return results

    def _in_order(self, inputs: Inputs) -> list[Any]:
        if type(inputs) is dict or isinstance(inputs, Mapping):
            names = self._input_names
            if inputs.keys() != set(names) or len(inputs) != len(names):
                raise InputError(f"`{self.name}` takes {self._listing()}, but got {list(inputs)}")
            return [inputs[name] for name in names]
        return list(inputs) if isinstance(inputs, Sequence) else [inputs]

    def _listing(self) -> str:
        count = f"{len(self.inputs)} input{'' if len(self.inputs) == 1 else 's'}"
        return f"{count} {self._input_names}" if any(self._input_names) else f"{count} by position"

    def __repr__(self) -> str:
        return f"Function(name={self.name!r}, inputs={self.inputs}, outputs={self.outputs})"


class Model:
    """A loaded model with its state. Make one with `load`.

    It runs one call at a time. For calls at the same time, give each thread a `clone`.
    """

    def __init__(self, files: _native.Files, options: Options, advice: str | None) -> None:
        self._origin = files, options, advice
        self._instance = _native.Instance(files, options)
        self.functions: Mapping[str, Function] = {
            signature[0]: Function(self._instance, index, signature, advice)
            for index, signature in enumerate(files.functions())
        }
        sole = next(iter(self.functions.values())) if len(self.functions) == 1 else None
        self._main = self.functions.get("main", sole)

    @property
    def inputs(self) -> tuple[Spec, ...]:
        """What `run` takes."""
        return self._function().inputs

    @property
    def outputs(self) -> tuple[Spec, ...]:
        """What `run` gives."""
        return self._function().outputs

    @property
    def peak_arena_bytes(self) -> int:
        """The least `arena` that suffices for all that was done since the load or `reset`."""
        return self._instance.peak_bytes()

    def run(self, inputs: Inputs = ()) -> Results:
        """Calls the sole function, or `main`. See `Function.run`."""
        return (self._main or self._function()).run(inputs)

    def reset(self) -> None:
        """Puts the state back as it was when the model was loaded."""
        self._instance.reset()

    def clone(self) -> "Model":
        """Another instance, newly loaded, which shares this one's files."""
        return Model(*self._origin)

    def _function(self) -> Function:
        if self._main is None:
            raise InputError(f"choose one of model.functions: {list(self.functions)}")
        return self._main

    def __repr__(self) -> str:
        return f"Model(functions={list(self.functions.values())})"


def _spec(fields: dict[str, Any]) -> Spec:
    shape = fields.pop("shape")
    return Spec(shape=None if shape is None else tuple(shape), **fields)
