"""Writes a folder of `check` programs or VM assembly, in which each export is a case.

The cases are read from the modules, so xtask runs this again once it has compiled them.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from iree import runtime as rt

from .model_suite import parser
from .plan import Call, Program, is_wanted


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--suite", type=Path, required=True)
    options = arguments.parse_args()
    found = list(programs(options.suite, options.only))
    if not found:
        sys.exit(f"error: this suite has no program `{options.only}`")
    for program in found:
        folder = options.out / program.name
        program.cases = find_cases(program, min(folder.glob("*.vmfb"), default=None))
        program.write(folder, "checks")


def programs(start: Path, only: str) -> Iterator[Program]:
    folder = start if start.is_dir() else start.parent
    paths = sorted(start.rglob("*")) if start.is_dir() else [start]
    sources = [path for path in paths if path.suffix in (".mlir", ".vmasm") and path.is_file()]
    if not sources:
        sys.exit(f"error: {start} holds no .mlir or .vmasm file")
    for path in sources:
        name = path.relative_to(folder).as_posix()
        if is_wanted(name, only):
            source = path.read_text(encoding="utf-8-sig", errors="replace")
            yield Program(name, source, is_assembly=path.suffix == ".vmasm")


def find_cases(program: Program, module: Path | None) -> dict[str, list[Call]]:
    """The exports that take and give nothing. With no module, the whole file is one case."""
    if module is None:
        return {"all": []}
    try:
        loaded = rt.VmModule.copy_buffer(instance(), module.read_bytes())
    except (RuntimeError, ValueError):
        return {"load": []}
    return {
        name: [Call(name, fails=program.is_assembly and name.startswith("fail_"))]
        for name in loaded.function_names
        if not re.search(r"^__|\$", name) and "(0v_v)" in repr(loaded.lookup_function(name))
    }


@cache
def instance() -> rt.VmInstance:
    return rt.VmInstance()


if __name__ == "__main__":
    main()
