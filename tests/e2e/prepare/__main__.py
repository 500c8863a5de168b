"""Writes our programs as `OUT/PROGRAM/model.mlir`, each with its `plan.json`."""

from . import own
from .model_suite import parser


def main() -> None:
    options = parser(__doc__).parse_args()
    for program in own.programs(options.seed, options.only):
        program.write(options.out / program.name, "programs")


main()
