"""Each format's own runtime, with the kernels that define its answers."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from ..model import Function

Array = NDArray[Any]


class Runtime(Protocol):
    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """The results of a first call."""

    def rounds_coarsely(self) -> bool:
        """Whether the model holds quantised numbers or 16-bit floats anywhere."""


class LiteRt:
    def __init__(self, model: Path, function: Function, is_one_of_several: bool) -> None:
        self.model, self.function, self.is_one_of_several = model, function, is_one_of_several

    def load(self) -> Any:  # noqa: ANN401 LiteRT has no types.
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        with warnings.catch_warnings(action="ignore"):
            kernels = OpResolverType.BUILTIN_REF
            return Interpreter(str(self.model), experimental_op_resolver_type=kernels)

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        interpreter = self.load()
        if self.is_one_of_several:
            arguments = {it.name: x for it, x in zip(self.function.inputs, inputs, strict=True)}
            results = interpreter.get_signature_runner(self.function.name)(**arguments)
            return [results[it.name] for it in self.function.results]
        tensors = list(zip(interpreter.get_input_details(), inputs, strict=True))
        for details, array in tensors:
            if tuple(details["shape"]) != array.shape:
                interpreter.resize_tensor_input(details["index"], array.shape)
        interpreter.allocate_tensors()
        for details, array in tensors:
            interpreter.set_tensor(details["index"], array)
        interpreter.invoke()
        return [interpreter.get_tensor(it["index"]) for it in interpreter.get_output_details()]

    def rounds_coarsely(self) -> bool:
        interpreter = self.load()
        subgraphs = range(interpreter.num_subgraphs())
        tensors = (it for index in subgraphs for it in interpreter.get_tensor_details(index))
        return any(len(it["quantization_parameters"]["scales"]) for it in tensors)


class OnnxRuntime:
    def __init__(self, model: Path, function: Function) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.model, self.function = model, function

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        arguments = {it.name: x for it, x in zip(self.function.inputs, inputs, strict=True)}
        return list(self.session.run(None, arguments))

    def rounds_coarsely(self) -> bool:
        import onnx

        graph = onnx.load(self.model, load_external_data=False).graph
        types = {it.data_type for it in graph.initializer}
        types |= {it.type.tensor_type.elem_type for it in [*graph.input, *graph.output]}
        types |= {it.i for node in graph.node for it in node.attribute if it.name == "to"}
        has_halves = bool(types & {onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16})
        names = [node.op_type for node in graph.node]
        return has_halves or any("QuantizeLinear" in it or "QLinear" in it for it in names)
