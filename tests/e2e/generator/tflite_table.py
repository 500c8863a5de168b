"""Rewrites the table of operators in docs/tflite.md from the sweep's rows, or with --check tests it."""

import sys
from pathlib import Path

from .models import FORMATS

ROOT = Path(__file__).parents[3]
PAGE = ROOT / "docs/tflite.md"
COLUMNS = {"float32": "float", "qint8": "int8", "qint16": "16x8", "quint8": "uint8"}
HEADER = f"| Operator | {' | '.join(COLUMNS.values())} | Not quantised |"


def table() -> list[str]:
    kinds: dict[str, dict[str, int]] = {}
    for row in FORMATS["tflite"][1]:
        for name in row.name.partition(".")[0].split("+"):
            found = kinds.setdefault(name, {})
            found |= {it: max(row.steps.get(it, 0), found.get(it, 0)) for it in row.kinds}
    check_coverage(set(kinds))
    lines = [HEADER, "|---" * (len(COLUMNS) + 2) + "|"]
    for name, steps in sorted(kinds.items()):
        cells = [(f"±{steps[it]}" if steps[it] else "yes") if it in steps else "" for it in COLUMNS]
        others = ", ".join(sorted(it for it in steps if it not in COLUMNS))
        lines.append(f"| {' | '.join([name, *cells, others])} |")
    return lines


def check_coverage(swept: set[str]) -> None:
    sys.path.append(str(ROOT / "platform/compile/python"))
    from yuree_compile.tflite.importer import LOWERINGS  # type: ignore[import-not-found]

    if different := swept ^ set(LOWERINGS):
        sys.exit(f"error: the sweep and the importer differ in {', '.join(sorted(different))}")


def main() -> None:
    old = PAGE.read_text("utf-8")
    before, _, rest = old.partition(HEADER)
    new = before + "\n".join(table()) + "\n" + "".join(rest.partition("\n\n")[1:])[1:]
    if "--check" not in sys.argv:
        PAGE.write_text(new, "utf-8")
    elif new != old:
        sys.exit(f"error: {PAGE.name} is stale: in tests/e2e, run python -m generator.tflite_table")


if __name__ == "__main__":
    main()
