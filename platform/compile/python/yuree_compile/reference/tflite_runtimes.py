"""TensorFlow Lite's two runtimes."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..model import Function, Refusal
from ..tflite import file
from .runtimes import Array

# How many calls a trial of a model with state makes.
CALLS = 20

# LiteRT computes these otherwise when they are quantised, or not at all.
MICRO_DEFINES = {"ADD_N", "CUMSUM", "SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM"}
MICRO_ARENA_BYTES = 1 << 28

Call = Callable[[Sequence[Array]], list[Array]]


class TensorFlowLite:
    """LiteRT's reference kernels or, where only it gives a model's meaning, Micro."""

    def __init__(self, model: Path, function: Function, is_one_of_several: bool) -> None:
        self.model, self.function, self.is_one_of_several = model, function, is_one_of_several
        self.file = file.read(model.read_bytes())
        has_state = any(it.is_variable or it.type == "resource" for it in self.tensors())
        self.calls = CALLS if has_state else 1
        self.is_micro = not is_one_of_several and any(map(self.needs_micro, self.operators()))

    def operators(self) -> Iterator[file.Operator]:
        return itertools.chain.from_iterable(it.operators for it in self.file.graphs)

    def tensors(self) -> Iterator[file.Tensor]:
        return (it for each in self.operators() for it in (*each.inputs, *each.outputs) if it)

    def needs_micro(self, operator: file.Operator) -> bool:
        if operator.name == "TRANSPOSE_CONV":
            # Micro takes the result's shape from the file, whatever this input holds.
            return operator.inputs[0] in self.file.entries[0].inputs
        if operator.name == "READ_VARIABLE":
            # Only Micro gives a variable a value before it is assigned.
            return all(it.name != "CALL_ONCE" for it in self.operators())
        return operator.name in MICRO_DEFINES and operator.outputs[0].type in ("int8", "int16")

    def rounds_coarsely(self) -> bool:
        return any(it.quantisation for it in self.tensors())

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        count = len(self.function.inputs)
        call = self.micro(inputs[:count]) if self.is_micro else self.litert(inputs[:count])
        return [it for at in range(self.calls) for it in call(inputs[at * count :][:count])]

    def litert(self, first: Sequence[Array]) -> Call:
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        with warnings.catch_warnings(action="ignore"):
            kernels = OpResolverType.BUILTIN_REF
            interpreter = Interpreter(str(self.model), experimental_op_resolver_type=kernels)

        def call_signature(inputs: Sequence[Array]) -> list[Array]:
            arguments = {it.name: x for it, x in zip(self.function.inputs, inputs, strict=True)}
            results = interpreter.get_signature_runner(self.function.name)(**arguments)
            return [results[it.name] for it in self.function.results]

        def call(inputs: Sequence[Array]) -> list[Array]:
            for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
                interpreter.set_tensor(details["index"], array)
            interpreter.invoke()
            return [interpreter.get_tensor(it["index"]) for it in interpreter.get_output_details()]

        if self.is_one_of_several:
            return call_signature
        for details, array in zip(interpreter.get_input_details(), first, strict=True):
            if tuple(details["shape"]) != array.shape:
                interpreter.resize_tensor_input(details["index"], array.shape)
        interpreter.allocate_tensors()
        return call

    def micro(self, first: Sequence[Array]) -> Call:
        from tflite_micro.python.tflite_micro import runtime

        if [it.shape for it in first] != [it.shape for it in self.file.entries[0].inputs]:
            raise Refusal("TensorFlow Lite Micro takes only the shapes that the file states")
        interpreter = runtime.Interpreter.from_file(str(self.model), arena_size=MICRO_ARENA_BYTES)

        def call(inputs: Sequence[Array]) -> list[Array]:
            for index, array in enumerate(inputs):
                interpreter.set_input(array, index)
            interpreter.invoke()
            return [interpreter.get_output(it).copy() for it in range(len(self.function.results))]

        return call
