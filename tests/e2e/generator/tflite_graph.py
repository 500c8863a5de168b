"""TensorFlow Lite files, and the reference kernels that say what they mean."""

from collections.abc import Sequence

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_micro.python.tflite_micro import runtime as micro

from .graph import Graph, Node, Oracle
from .tensors import Array, Tensor

MICRO_ARENA_BYTES = 1 << 19
# It pads with memory that nothing has set.
WRONG_IN_MICRO = {"SPACE_TO_BATCH_ND"}
LEAST_VERSIONS = {"BROADCAST_TO": 2}


class TfliteGraph(Graph):
    """A node's option `table` names its options in the schema, such as `Conv2D`."""

    FORMAT = "tflite"

    def serialise(
        self, nodes: Sequence[Node], inputs: Sequence[Tensor], results: Sequence[Tensor]
    ) -> bytes:
        used = [it for node in nodes for it in (*node.operands, *node.results) if it]
        numbers = {tensor: index for index, tensor in enumerate(dict.fromkeys([*inputs, *used]))}
        buffers = [schema.BufferT()]
        graph = schema.SubGraphT(
            tensors=[describe(tensor, index, buffers) for tensor, index in numbers.items()],
            inputs=[numbers[it] for it in inputs],
            outputs=[numbers[it] for it in results],
            operators=[operator(node, index, numbers) for index, node in enumerate(nodes)],
            name="main",
        )
        builder = flatbuffers.Builder()
        model = schema.ModelT(3, [code(it) for it in nodes], [graph], buffers=buffers)
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def oracles(self, node: Node) -> list[Oracle]:
        """TensorFlow Lite Micro goes first for quantised results, where it has the kernel."""
        operands = [it.value("typical") for it in node.variables]
        lite = self.litert(node)
        # Micro infers no shapes, so the file must have them.
        for result, answer in zip(node.results, lite(operands), strict=True):
            result.shape = answer.shape
        # Some of its kernels take uint8 without a check, and give nonsense.
        is_unsigned = any(it.kind == "quint8" for it in (*node.variables, *node.results))
        if is_unsigned or node.name in WRONG_IN_MICRO:
            return [lite]
        try:
            other = self.micro(node)
            other(operands)
        except RuntimeError:
            return [lite]
        return [other, lite] if node.results[0].is_quantised else [lite, other]

    def litert(self, node: Node) -> Oracle:
        interpreter = Interpreter(
            model_content=self.serialise([node], node.variables, node.results),
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        )
        interpreter.allocate_tensors()
        outputs = [it["index"] for it in interpreter.get_output_details()]

        def run(operands: list[Array]) -> list[Array]:
            for index, operand in enumerate(operands):
                interpreter.set_tensor(index, operand)
            interpreter.invoke()
            return [np.asarray(interpreter.get_tensor(it)) for it in outputs]

        return run

    def micro(self, node: Node) -> Oracle:
        file = self.serialise([node], node.variables, node.results)
        interpreter = micro.Interpreter.from_bytes(file, arena_size=MICRO_ARENA_BYTES)

        def run(operands: list[Array]) -> list[Array]:
            for index, operand in enumerate(operands):
                interpreter.set_input(operand, index)
            interpreter.invoke()
            return [np.array(interpreter.get_output(it)) for it in range(len(node.results))]

        return run

    def evaluate(self, node: Node, case: str, oracle: Oracle, others: list[Oracle]) -> None:
        super().evaluate(node, case, oracle, others)
        # With no activation, some kernels still clamp an infinity to the largest float.
        for result in node.results:
            is_clamped = result.is_float and np.abs(result.value(case)) == np.finfo(np.float32).max
            if case in self.cases and np.any(is_clamped):
                self.drop(case)


def type_code(tensor: Tensor) -> int:
    return int(getattr(schema.TensorType, tensor.dtype.name.upper()))


def describe(tensor: Tensor, index: int, buffers: list[object]) -> object:
    table = schema.TensorT(list(tensor.shape), type_code(tensor), name=f"t{index}", hasRank=True)
    if tensor.constant is not None:
        table.buffer = len(buffers)
        buffers.append(schema.BufferT(np.frombuffer(tensor.constant.tobytes(), np.uint8)))
    if tensor.scales:
        table.quantization = schema.QuantizationParametersT(
            scale=tensor.scales,
            zeroPoint=[tensor.zero_point] * len(tensor.scales),
            quantizedDimension=tensor.scale_axis,
        )
    return table


def code(node: Node) -> object:
    number = getattr(schema.BuiltinOperator, node.name)
    version = LEAST_VERSIONS.get(node.name, 1)
    return schema.OperatorCodeT(min(number, 127), version=version, builtinCode=number)


def operator(node: Node, index: int, numbers: dict[Tensor, int]) -> object:
    operands = [numbers[it] if it else -1 for it in node.operands]
    table = schema.OperatorT(index, operands, [numbers[it] for it in node.results])
    fields = dict(node.options)
    if name := fields.pop("table", None):
        table.builtinOptionsType = getattr(schema.BuiltinOptions, f"{name}Options")
        table.builtinOptions = getattr(schema, f"{name}OptionsT")(**fields)
    return table
