"""What the suites of TensorFlow Lite and ONNX files share. xtask compiles the files."""

import argparse
import json
import random
import re
import sys
from pathlib import Path

from .plan import Call, Program


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("out", type=Path)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="")
    parser.add_argument("--matching", type=re.compile, default="")
    return parser


def choose(names: list[str], options: argparse.Namespace) -> list[str]:
    """A name may stand for a longer one, which goes on after a dash."""
    if options.sample is not None:
        names = random.Random(options.seed).sample(names, min(options.sample, len(names)))
    only = options.only.partition("/")[0]
    names = [it for it in names if not only or f"{only}-".startswith(f"{it}-")]
    names = [it for it in names if options.matching.search(it)]
    return names or sys.exit("error: no model of this suite has such a name")


def write(folder: Path, suite: str, name: str, file: bytes, cases: dict[str, list[Call]]) -> None:
    has_state = any(len(calls) > 1 for calls in cases.values())
    program = Program(folder.name, "", cases).encode() | {"has_state": has_state}
    plan = json.dumps({"suite": suite, **program})
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(file)
    (folder / "plan.json").write_text(plan)
