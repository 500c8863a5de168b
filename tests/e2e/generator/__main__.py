"""Writes `OUT/NAME/model.tflite` or `model.onnx`, and `plan.json` beside it."""

import itertools
import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from prepare import model_suite

from .graph import Unfit
from .models import Model, Recipe, draw, recipes

ATTEMPTS = 60


def main() -> None:
    parser = model_suite.parser(__doc__)
    parser.add_argument("--count", type=int, required=True)
    options = parser.parse_args()

    every = {it.name: it for it in itertools.islice(recipes(), options.count)}
    drawer = Drawer()
    for recipe in map(every.__getitem__, model_suite.choose(list(every), options)):
        if model := drawer.draw(recipe, options.seed):
            name = f"model.{recipe.format}"
            model_suite.write(options.out / model.name, "sweep", name, model.file, model.cases)
    drawer.pool.shutdown()


class Drawer:
    """Draws in another process, since a kernel may abort on what it does not support."""

    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(1, initializer=silence)

    def draw(self, recipe: Recipe, seed: int) -> Model | None:
        for attempt in range(ATTEMPTS):
            try:
                return self.pool.submit(draw, recipe, seed, attempt).result()
            except Unfit as unfit:
                reason = str(unfit).partition("\n")[0]
            except BrokenProcessPool:
                reason = "the oracle crashes"
                self.pool = ProcessPoolExecutor(1, initializer=silence)
        if recipe.format == "tflite" and recipe.operator:
            # The table in the docs says that each of these is checked.
            sys.exit(f"error: no {recipe.name} can be drawn: {reason}")
        print(f"SKIPPED: {recipe.name}: {reason}", file=sys.stderr)
        return None


def silence() -> None:
    """The runtimes log each draw that they refuse."""
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


if __name__ == "__main__":
    main()
