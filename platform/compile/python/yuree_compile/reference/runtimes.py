"""Each format's own runtime, with the kernels that define its answers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from ..model import Function

Array = NDArray[Any]


class Runtime(Protocol):
    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """The results of a first call. A model with state takes and gives those of several."""

    def rounds_coarsely(self) -> bool:
        """Whether the model holds quantised numbers or 16-bit floats anywhere."""


class OnnxRuntime:
    def __init__(
        self, model: Path, function: Function, constants: Mapping[str, Array] = {}
    ) -> None:
        """`constants` take the place of the model's own."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # The session only borrows them.
        self.constants = [onnxruntime.OrtValue.ortvalue_from_numpy(it) for it in constants.values()]
        for name, value in zip(constants, self.constants, strict=True):
            options.add_initializer(name, value)
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.model, self.function = model, function

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        arguments = {it.name: x for it, x in zip(self.function.inputs, inputs, strict=True)}
        return list(self.session.run(None, arguments))

    def vectors(self) -> dict[str, Array]:
        """The model's biases, gains and scales."""
        import onnx

        tensors = onnx.load(self.model, load_external_data=False).graph.initializer
        floats = [
            it for it in tensors if it.data_type == onnx.TensorProto.FLOAT and len(it.dims) == 1
        ]
        return {it.name: onnx.numpy_helper.to_array(it, str(self.model.parent)) for it in floats}

    def rounds_coarsely(self) -> bool:
        import onnx

        graph = onnx.load(self.model, load_external_data=False).graph
        types = {it.data_type for it in graph.initializer}
        types |= {it.type.tensor_type.elem_type for it in [*graph.input, *graph.output]}
        types |= {it.i for node in graph.node for it in node.attribute if it.name == "to"}
        has_halves = bool(types & {onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16})
        names = [node.op_type for node in graph.node]
        return has_halves or any("QuantizeLinear" in it or "QLinear" in it for it in names)
