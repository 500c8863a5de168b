"""Compiling and verifying. Both run the `yuree` command in a process that Ctrl-C can end."""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from yuree.errors import CompileError, Error, VerifyError

File: TypeAlias = str | os.PathLike[str]
Shape: TypeAlias = Sequence[int | None]
# A shape for each input in turn; or by name, an input's shape or a dimension's size.
Shapes: TypeAlias = Sequence[Shape] | Mapping[str, Shape | int | None]

SOURCE_SUFFIXES = (".tflite", ".onnx", ".mlir", ".mlirbc")


def compile(
    model: File,
    output: File,
    *,
    shapes: Shapes = (),
    function: str | None = None,
    driver: str | None = None,
    target: str | None = None,
    external_weights: File | None = None,
    check: bool = True,
    flags: Sequence[str] = (),
) -> Path:
    """Compiles `model` into the file `output`, as `yuree compile` does, and gives its path.

    A `.vmla` file gets a program, of one `function`, and any other file a module.
    With `check`, nothing is written unless the results match those of the model's own runtime.
    `flags` go to `iree-compile`.
    """
    arguments = ["compile", _existing(model), "-o", _absolute(output), *_shape_flags(shapes)]
    arguments += _flags(function=function, driver=driver, target=target)
    if external_weights is not None:
        arguments += ["--external_weights", _absolute(external_weights)]
    arguments += [] if check else ["--no_verify"]
    _run(CompileError, [*arguments, "--", *flags], warn=check)
    return Path(output)


def verify(
    model: File,
    module: File | None = None,
    *,
    inputs: Sequence[Any] | Mapping[str, Any] | None = None,
    function: str | None = None,
    shapes: Shapes = (),
    device: str | None = None,
) -> None:
    """Raises `VerifyError` unless `module` gives the results of the model's own runtime.

    By default the module is compiled for the purpose, and the inputs are seeded random values.
    """
    import numpy as np

    arguments = ["verify", _existing(model), *([] if module is None else [_existing(module)])]
    arguments += _flags(function=function, device=device) + _shape_flags(shapes)
    with tempfile.TemporaryDirectory(prefix="yuree-") as folder:
        if inputs is not None:
            archive = Path(folder, "inputs.npz")
            if isinstance(inputs, Mapping):
                np.savez(archive, **inputs)
            else:
                np.savez(archive, *([inputs] if isinstance(inputs, np.ndarray) else inputs))
            arguments.append(f"--input=*{archive}")
        _run(VerifyError, arguments)


def cached_module(model: File, device: str, shapes: Shapes) -> Path:
    """The model's module in the user's cache, compiled and checked unless it has been before."""
    arguments = ["cached", _existing(model), *_flags(device=device), *_shape_flags(shapes)]
    return Path(os.fsdecode(_run(CompileError, arguments, warn=True, depth=4)))


def _run(failure: type[Error], arguments: list[str], warn: bool = False, depth: int = 3) -> bytes:
    # Without -P, a script in the current folder could stand in for a package.
    command = [sys.executable, "-P", "-m", "yuree", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    log = done.stderr.decode(errors="replace")
    if done.returncode != 0:
        raise failure(log.split("error: ", 1)[-1].strip() or f"exit status {done.returncode}")
    for line in log.splitlines():
        if warn and line.startswith("Not checked"):
            warnings.warn(line, stacklevel=depth)
    return done.stdout


def _flags(**values: str | None) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items() if value is not None]


def _shape_flags(shapes: Shapes) -> list[str]:
    def text(shape: Shape | int | None) -> str:
        sizes = shape if isinstance(shape, Sequence) else [shape]
        return "x".join("?" if size is None else str(size) for size in sizes)

    if isinstance(shapes, Mapping):
        return [f"--shape={name}={text(shape)}" for name, shape in shapes.items()]
    return [f"--shape={text(shape)}" for shape in shapes]


def _absolute(file: File) -> str:
    """No absolute path can be taken for a flag."""
    return str(Path(file).absolute())


def _existing(file: File) -> str:
    Path(file).stat()
    return _absolute(file)
