"""What the suites of TensorFlow Lite and ONNX files share. xtask compiles the files."""

import argparse
import json
from pathlib import Path

from .plan import Call, Program


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("out", type=Path)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="")
    return parser


def write(folder: Path, suite: str, name: str, file: bytes, cases: dict[str, list[Call]]) -> None:
    plan = json.dumps({"suite": suite, **Program(folder.name, "", cases).encode()})
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(file)
    (folder / "plan.json").write_text(plan)
