"""Writes ONNX's node tests, which the `onnx` package generates together with their answers."""

import sys
import warnings
from typing import Any

import onnx
from onnx.backend.test.case.node import collect_testcases

from .model_suite import choose, parser, write
from .plan import Call

# ONNX's own absolute tolerance, 1e-7, is below the error of the compiler's math functions.
ABSOLUTE = 1e-5
# ONNX's own runner allows `bfloat16` two units in the last place.
BFLOAT16 = 2**-6


def main() -> None:
    options = parser(__doc__).parse_args()
    warnings.simplefilter("ignore")
    tests: dict[str, Any] = {it.name.removeprefix("test_"): it for it in collect_testcases(None)}
    unpassable = []
    for name in choose(sorted(tests), options):
        test = tests[name]
        types = [it.type.tensor_type.elem_type for it in test.model.graph.output]
        relative = max(test.rtol, BFLOAT16 * (onnx.TensorProto.BFLOAT16 in types))
        calls = [
            Call(test.model.graph.name, arrays(inputs), arrays(results), ABSOLUTE, relative)
            for inputs, results in test.data_sets
        ]
        try:
            file = test.model.SerializeToString()
            write(options.out / name, "onnx", "model.onnx", file, {"node": calls})
        except TypeError:
            unpassable.append(name)
    if unpassable:
        print(f"SKIPPED: {len(unpassable)} tests with values that no module takes", file=sys.stderr)


def arrays(values: list[Any]) -> list[Any]:
    to_array = onnx.numpy_helper.to_array
    return [to_array(value) if isinstance(value, onnx.TensorProto) else value for value in values]


if __name__ == "__main__":
    main()
