"""Respells the operators that take and give quantised tensors as DequantizeLinear, the float
operator and QuantizeLinear. That is their definition, and the one form that later steps know."""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from ..onnx_editing import Graph
from ..onnx_nodes import Node, Value

# The domain of the other operators that onnxruntime's quantiser writes.
MICROSOFT = "com.microsoft"


def respell_quantised_operators(graph: Graph) -> None:
    for node in list(graph.walk()):
        respell = OPERATORS.get((node.proto.domain, node.operator))
        if respell:
            respell(node)
        elif not all(it.is_fixed for it in node.results):
            # ONNX could infer nothing past an operator that it does not define.
            graph.infer_node(node)


def scale(node: Node, operand: int) -> Value:
    value = node.operand(operand)
    if value.array is not None:
        return node.graph.value(value.array.astype(np.float32))
    return value if value.dtype == np.float32 else node.add("Cast", value, to=TensorProto.FLOAT)


def real(node: Node, first: int, axis: int = 1) -> Value:
    """The operand at `first`, which its scale and zero point follow."""
    zero_point = [node.operand(first + 2)] if node.has(first + 2) else []
    return node.add(
        "DequantizeLinear", node.operand(first), scale(node, first + 1), *zero_point, axis=axis
    )


def real_bias(node: Node, operand: int, left: int, right: int) -> list[Value]:
    """Its scale is the product of the factors'."""
    if not node.has(operand):
        return []
    step = node.add("Mul", scale(node, left + 1), scale(node, right + 1))
    return [node.add("DequantizeLinear", node.operand(operand), step, axis=-1)]


def finish(node: Node, value: Value, first: int, like: int = 0) -> None:
    """Quantises with the scale at `first`."""
    zero_point = node.operand(first + 1) if node.has(first + 1) else np.zeros((), node.dtype(like))
    node.become(node.add("QuantizeLinear", value, scale(node, first), zero_point))


def convolution(node: Node) -> None:
    operands = [real(node, 0), real(node, 3, axis=0), *real_bias(node, 8, 0, 3)]
    finish(node, node.add("Conv", *operands, **node.attributes()), 6)


def product(node: Node) -> None:
    if any(node.operand(it).rank > 1 for it in (1, 4)) or node.shape(6) not in ([], [1]):
        raise node.refusal("with a scale for each matrix of a batch, or for each row of its result")
    finish(node, node.add("MatMul", real(node, 0, axis=-2), real(node, 3, axis=-1)), 6)


def gemm(node: Node) -> None:
    factors = [real(node, 0), real(node, 3, axis=1 - node.attribute("transB", 0))]
    # `alpha` scales the bias too.
    options = node.attributes() | {"beta": node.attribute("alpha")}
    result = node.add("Gemm", *factors, *real_bias(node, 6, 0, 3), **options)
    finish(node, result, 7) if node.has(7) else node.become(result)


def binary(node: Node) -> None:
    finish(node, node.add(node.operator.removeprefix("QLinear"), real(node, 0), real(node, 3)), 6)


def unary(node: Node) -> None:
    options, value = node.attributes(), real(node, 0)
    if (
        options.pop("channels_last", 0)
        or options.pop("opset", 13) < 13
        and options.get("axis", 1) not in (-1, value.rank - 1)
    ):
        raise node.refusal("with channels last, or over several axes", "quantise the model as QDQ")
    finish(node, node.add(node.operator.removeprefix("QLinear"), value, **options), 3)


def concatenation(node: Node) -> None:
    parts = [real(node, first) for first in range(2, len(node.proto.input), 3)]
    finish(node, node.add("Concat", *parts, **node.attributes()), 0, like=2)


def standard(node: Node) -> None:
    """onnxruntime has its own names for these two, from before ONNX's took 16-bit integers."""
    if node.operator == "DequantizeLinear" or node.has(2):
        dtype = node.dtype(1 if node.operator == "DequantizeLinear" else 2)
        node.graph.declare(node.result.name, dtype, node.shape())
        node.proto.domain = ""


UNARY = ("AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax")
OPERATORS: dict[tuple[str, str], Callable[[Node], None]] = {
    ("", "QLinearConv"): convolution,
    ("", "QLinearMatMul"): product,
    (MICROSOFT, "QGemm"): gemm,
    (MICROSOFT, "QLinearConcat"): concatenation,
    **{(MICROSOFT, f"QLinear{it}"): binary for it in ("Add", "Mul")},
    **{(MICROSOFT, f"QLinear{it}"): unary for it in UNARY},
    **{(MICROSOFT, it): standard for it in ("QuantizeLinear", "DequantizeLinear")},
}
