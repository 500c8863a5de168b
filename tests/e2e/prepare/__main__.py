"""Writes `OUT/PROGRAM/plan.json`, and `TARGET.vmfb` or `TARGET.error` beside it."""

import argparse
import json
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import checks, compiler, own
from .plan import Program

PROGRESS_INTERVAL = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--target", action="append", default=[], metavar="'NAME FLAG...'")
    parser.add_argument("--suite", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="")
    options = parser.parse_args()

    if options.suite:
        suite, found = "checks", checks.programs(options.suite, options.only)
    else:
        suite, found = "programs", own.programs(options.seed, options.only)
    programs = list(found)
    if not programs:
        sys.exit(f"error: this suite has no program `{options.only}`")

    targets = {name: flags for name, *flags in map(str.split, options.target)}
    compile_all(programs, targets, options.cache, options.out)
    for program in programs:
        folder = options.out / program.name
        if suite == "checks":
            program.cases = checks.find_cases(program, min(folder.glob("*.vmfb"), default=None))
        (folder / "plan.json").write_text(json.dumps({"suite": suite, **program.encode()}))


def compile_all(
    programs: list[Program], targets: dict[str, list[str]], cache: Path, out: Path
) -> None:
    def build(job: tuple[Program, str]) -> None:
        program, target = job
        built = compiler.build(program, targets[target], cache)
        shutil.copyfile(built, out / program.name / f"{target}{built.suffix}")

    for folder in [cache, *(out / program.name for program in programs)]:
        folder.mkdir(parents=True, exist_ok=True)
    jobs = [(program, target) for program in programs for target in targets]
    last_shown = time.monotonic()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for done, _ in enumerate(pool.map(build, jobs), 1):
            if time.monotonic() > last_shown + PROGRESS_INTERVAL:
                print(f"Compiled {done} of {len(jobs)}", file=sys.stderr)
                last_shown = time.monotonic()


main()
