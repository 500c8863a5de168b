"""IREE's compiler and assembler, with what they make and what they refuse kept between runs."""

import hashlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from iree import _runtime_libs
from iree.compiler.tools.binaries import find_tool

from .plan import Program

# The scripts of the same names would start Python for each module.
COMPILER = find_tool("iree-compile")
ASSEMBLER = Path(_runtime_libs.__file__).with_name("iree-as-module")
VERSION = version("iree-base-compiler")
# Some programs send the compiler into an endless loop. CPU time does not depend on the load.
LIMITED = ["sh", "-c", 'ulimit -t 120 && exec "$@"', "sh"] if sys.platform != "win32" else []


def build(program: Program, target_flags: Sequence[str], cache: Path) -> Path:
    """Gives a `.vmfb`, or an `.error` that says why there is none."""
    flags = [] if program.is_assembly else list(target_flags)
    key = hashlib.sha256(repr((VERSION, flags, program.source)).encode())
    module = cache / f"{key.hexdigest()[:24]}.vmfb"
    error = module.with_suffix(".error")
    if not module.exists() and not error.exists():
        # An interrupted run must not leave half a file under the final name.
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            output = Path(folder, "output")
            problem = run_tool(program, flags, output)
            if problem:
                output.write_text(problem, encoding="utf-8")
            output.replace(error if problem else module)
    return module if module.exists() else error


def run_tool(program: Program, flags: Sequence[str], output: Path) -> str | None:
    if program.is_assembly:
        command = [str(ASSEMBLER), f"--output={output}", "-"]
    else:
        command = [COMPILER, "-", *flags, "--mlir-disable-threading", "-o", str(output)]
    outcome = subprocess.run(
        [*LIMITED, *command], input=program.source.encode(), capture_output=True, check=False
    )
    if outcome.returncode == 0:
        return None
    if outcome.returncode in (-2, -15):
        raise KeyboardInterrupt
    messages = outcome.stderr.decode(errors="replace").strip()
    first_error = re.search(r"^.*error: .*", messages, re.MULTILINE)
    cause = first_error[0] if first_error else messages.partition("\n")[0]
    return f"{cause.replace('<stdin>:', 'line ')[:400]} (status {outcome.returncode})"
