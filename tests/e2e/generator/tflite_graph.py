"""TensorFlow Lite models, and the reference kernels that say what they mean."""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from prepare.plan import Call
from tflite_micro.python.tflite_micro import runtime

from .graph import Graph, Node, Oracle, require
from .tensors import Array, Tensor, sample
from .tflite_file import Subgraph, write

MICRO_ARENA_BYTES = 1 << 21
# The first pads with memory that nothing has set, and the second ignores its result's scale.
WRONG_IN_MICRO = {"SPACE_TO_BATCH_ND", "RELU6"}
CALLS = 20


class TfliteGraph(Graph):
    FORMAT = "tflite"

    # Of a model that is run whole: its runtime, and the share of its largest result that it may
    # be off by, beyond rounding.
    prefers_micro = True
    slack = 0.0

    def serialise(
        self, nodes: Sequence[Node], inputs: Sequence[Tensor], results: Sequence[Tensor]
    ) -> bytes:
        return write(Subgraph(nodes, inputs, results))

    def oracles(self, node: Node) -> list[Oracle]:
        """TensorFlow Lite Micro goes first for quantised results, where it has the kernel."""
        operands = [it.value("typical") for it in node.variables]

        def file() -> bytes:
            return self.serialise([node], node.variables, node.results)

        try:
            lite = litert(file())
            # Micro infers no shapes, so the file must have them.
            for result, answer in zip(node.results, lite(operands), strict=True):
                result.shape = answer.shape
        except RuntimeError:
            if not node.results[0].shape:
                raise
            return [micro(file(), len(node.results))]
        # Some of its kernels take uint8 without a check, and give nonsense.
        is_unsigned = any(it.kind == "quint8" for it in (*node.variables, *node.results))
        if (is_unsigned and node.name != "QUANTIZE") or node.name in WRONG_IN_MICRO:
            return [lite]
        try:
            other = micro(file(), len(node.results))
            other(operands)
        except RuntimeError:
            return [lite]
        return [other, lite] if node.results[0].is_quantised else [lite, other]

    def evaluate(self, node: Node, case: str, oracle: Oracle, others: list[Oracle]) -> None:
        super().evaluate(node, case, oracle, others)
        # With no activation, some kernels still clamp an infinity to the largest float.
        for result in node.results:
            is_clamped = result.is_float and np.abs(result.value(case)) == np.finfo(np.float32).max
            if case in self.cases and np.any(is_clamped):
                self.drop(case)

    def add(
        self, name: str, operands: Sequence[Tensor | None], *results: Tensor, **options: object
    ) -> Tensor:
        """As `apply`, for a model that is run whole. The results must have their shapes."""
        self.nodes.append(Node(name, operands, results, options))
        return results[0] if results else Tensor("")

    def series(self, file: bytes) -> dict[str, list[Call]]:
        """Successive calls. If they share state, the first few come again after a reset."""
        oracle, calls = micro(file, 1) if self.prefers_micro else litert(file), []
        for _ in range(CALLS):
            inputs = [sample(self.random, it, "typical") for it in self.inputs]
            (result,) = oracle(inputs)
            is_float = result.dtype.kind == "f"
            absolute = 1e-5 + self.slack * float(np.abs(result).max()) if is_float else 0
            calls.append(Call("main", inputs, [result], absolute, 1e-4 * is_float))
        results = np.array([call.results for call in calls])
        require(len(np.unique(results)) > 1, "a constant result would prove little")
        operands = (it for node in self.nodes for it in node.operands if it)
        if any(it.is_state or it.stored_as == "RESOURCE" for it in operands):
            again = oracle([np.asarray(it) for it in calls[0].inputs])
            require(not np.array_equal(again, results[0]), "its state changes nothing")
            calls += [Call("state$reset"), *calls[:3]]
        return {"series": calls}


def litert(file: bytes) -> Oracle:
    kernels = OpResolverType.BUILTIN_REF
    interpreter = Interpreter(model_content=file, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    outputs = [it["index"] for it in interpreter.get_output_details()]

    def run(operands: list[Array]) -> list[Array]:
        for index, operand in enumerate(operands):
            interpreter.set_tensor(index, operand)
        interpreter.invoke()
        return [np.asarray(interpreter.get_tensor(it)) for it in outputs]

    return run


def micro(file: bytes, result_count: int) -> Oracle:
    interpreter = runtime.Interpreter.from_bytes(file, arena_size=MICRO_ARENA_BYTES)

    def run(operands: list[Array]) -> list[Array]:
        for index, operand in enumerate(operands):
            interpreter.set_input(operand, index)
        interpreter.invoke()
        return [np.array(interpreter.get_output(it)) for it in range(result_count)]

    return run
