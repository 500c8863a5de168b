"""The project's own programs: `programs/NAME.mlir`, with its cases in `programs/NAME.py`."""

import importlib
import sys
import zlib
from collections.abc import Iterator
from inspect import getmembers, isgeneratorfunction
from pathlib import Path

import numpy as np

from .plan import Program, is_wanted

FOLDER = Path(__file__).parent.parent / "programs"


def programs(seed: int, only: str) -> Iterator[Program]:
    """Each generator in the Python file is a case. It takes random numbers, and yields calls."""
    paths = sorted(FOLDER.glob("*.mlir"))
    wanted = [path for path in paths if is_wanted(path.stem, only)]
    if not wanted:
        sys.exit(f"error: there is no `{only}`; choose from {', '.join(it.stem for it in paths)}")
    for path in wanted:
        program = Program(path.stem, path.read_text(encoding="utf-8"))
        answers = importlib.import_module(f"programs.{path.stem}")
        for name, case in getmembers(answers, isgeneratorfunction):
            # A case gets the same numbers whichever others run.
            random = np.random.default_rng([seed, zlib.crc32(name.encode())])
            program.cases[name.rstrip("_")] = list(case(random))
        yield program
