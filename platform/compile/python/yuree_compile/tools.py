"""The requests that the library makes. Each imports only what it needs, as imports are slow."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .model import Model

if TYPE_CHECKING:
    from .reference.trials import Trial

# IREE lacks the older forms of many operations, so the importer upgrades models to this.
LEAST_OPSET = 17

REQUESTS: dict[str, Callable[..., Any]] = {}

compilers: list["subprocess.Popen[bytes]"] = []
compilers_lock = threading.Lock()


class ToolError(Exception):
    """How a tool ended. It has written its messages to standard error."""


def request(function: Callable[..., Any]) -> Callable[..., Any]:
    REQUESTS[function.__name__] = function
    return function


@request
def versions() -> str:
    found = []
    for package in ("iree-base-compiler", "onnx"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            found.append(f"{package} {metadata.version(package)}")
    return " ".join(found)


@request
def import_tflite(model: dict[str, Any], file: str, program: str) -> None:
    from .tflite.importer import to_mlir

    Path(program).write_text(to_mlir(Path(file).read_bytes(), Model.decode(model)), "utf-8")


@request
def import_onnx(model: str, program: str, weights: str) -> None:
    import onnx  # noqa: F401 The importer would hide which package is missing.
    from iree.compiler.tools.import_onnx import __main__ as importer

    flags = ["-o", program, f"--data-dir={weights}", f"--opset-version={LEAST_OPSET}"]
    importer.main(importer.parse_arguments([model, *flags]))


@request
def mend_graph(model: dict[str, Any], file: str, weights: str) -> None:
    """Leaves the model's weights beside `file`."""
    from .onnx_editing import Graph
    from .onnx_rewrites import rewrite

    graph = Graph(Path(file), Path(weights), LEAST_OPSET)
    rewrite(graph, Model.decode(model))
    graph.save(Path(file))


@request
def mend(model: dict[str, Any], phase: str, program: str, mended: str) -> list[str]:
    from iree.compiler import ir

    from . import mending

    try:
        later = mending.run(Model.decode(model), mending.Phase(phase), Path(program), Path(mended))
        return [phase.value for phase in later]
    except ir.MLIRError as error:
        for diagnostic in error.error_diagnostics:
            prefix = ""
            with contextlib.suppress(ValueError):
                place = ir.FileLineColLoc(diagnostic.location)
                prefix = f"<stdin>:{place.start_line}:{place.start_col}: "
            print(f"{prefix}error: {diagnostic.message}", file=sys.stderr)
        raise ToolError("invalid IR") from None


@request
def compile(program: str, name: str | None, flags: list[str], seconds: int | None) -> None:
    from iree.compiler.tools.binaries import find_tool

    # The compiler records any path that it is given, in source maps and in GPU kernels.
    folder = Path(program).with_name("named") if name else None
    if folder and name:
        folder.mkdir()
        shutil.copyfile(program, folder / name)
    command = [find_tool("iree-compile"), name or "-", *flags]
    if seconds and os.name == "posix":
        command = ["/bin/sh", "-c", f'ulimit -t {seconds} && exec "$@"', "sh", *command]
    with Path(program).open("rb") as source, compilers_lock:
        compilers[:] = [subprocess.Popen(command, stdin=source, cwd=folder)]
    status = compilers[0].wait()
    if status:
        raise ToolError(f"exit status: {status}" if status > 0 else signal.Signals(-status).name)


@request
def needs_micro(trial: dict[str, Any]) -> bool:
    return bool(getattr(open_trial(**trial).runtime, "is_micro", False))


@request
def prepare(trial: dict[str, Any], seed: int | None, style: int) -> tuple[bool, int]:
    return open_trial(**trial).prepare(seed, style)


@request
def judge(trial: dict[str, Any]) -> str | None:
    return open_trial(**trial).judge()


def open_trial(model: dict[str, Any], path: str, function: int, folder: str) -> "Trial":
    from .reference.trials import Trial

    return Trial(Model.decode(model), Path(path), function, Path(folder))


def stop_compiler() -> None:
    """Kills the compiler, and lets no other start."""
    compilers_lock.acquire()
    for compiler in compilers:
        compiler.kill()
