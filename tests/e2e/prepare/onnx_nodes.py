"""ONNX's node tests, which the `onnx` package generates together with their answers."""

import random
import warnings
from collections.abc import Iterator
from typing import Any

import onnx
from iree.compiler.extras import onnx_importer
from iree.compiler.ir import Context
from onnx.backend.test.case.node import collect_testcases

from .plan import Call, Program, is_wanted

FLAGS = ["--iree-input-demote-f64-to-f32=false"]
# IREE's importer lacks most operators' older forms.
LEAST_OPSET = 17
# ONNX's own absolute tolerance, 1e-7, is below the error of the compiler's math functions.
ABSOLUTE = 1e-5


def programs(sample: int | None, seed: int, only: str) -> Iterator[Program]:
    warnings.simplefilter("ignore")
    tests = sorted(collect_testcases(None), key=lambda test: test.name)
    if sample is not None:
        tests = random.Random(seed).sample(tests, min(sample, len(tests)))
    for test in tests:
        name = test.name.removeprefix("test_")
        if is_wanted(name, only):
            yield convert(name, test)


def convert(name: str, test: Any) -> Program:  # noqa: ANN401
    calls = [
        Call(test.model.graph.name, arrays(inputs), arrays(results), ABSOLUTE, test.rtol)
        for inputs, results in test.data_sets
    ]
    try:
        program = Program(name, to_mlir(test.model), {"node": calls}, FLAGS)
        program.encode()
    except Exception as error:  # noqa: BLE001 (the importer raises all kinds)
        cause = str(error).partition("\n")[0]
        return Program(name, "", {"node": []}, problem=f"cannot import it: {cause}")
    return program


def arrays(values: list[Any]) -> list[Any]:
    to_array = onnx.numpy_helper.to_array
    return [to_array(value) if isinstance(value, onnx.TensorProto) else value for value in values]


def to_mlir(model: onnx.ModelProto) -> str:
    if any(not it.domain and it.version < LEAST_OPSET for it in model.opset_import):
        model = onnx.version_converter.convert_version(model, LEAST_OPSET)
    info = onnx_importer.ModelInfo(onnx.shape_inference.infer_shapes(model, data_prop=True))
    module = info.create_module(context=Context()).operation
    onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    module.verify()
    return str(module.get_asm(assume_verified=True))
