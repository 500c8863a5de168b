"""QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear as arithmetic that every driver has."""

import numpy as np
from onnx import TensorProto, helper

from ..onnx_editing import Graph
from ..onnx_inline import Kernel, Read, Tensor, constants, element_of, loops
from ..onnx_nodes import Node, Value

# Adding this to a small float rounds it to even, and leaves that integer in the low bits.
ROUNDER = np.float32(3 << 22)


def write_out_quantisation(graph: Graph) -> None:
    for node in graph.find("DynamicQuantizeLinear"):
        quantise_dynamically(node)
    for node in graph.find("QuantizeLinear"):
        quantise(node)
    for node in graph.find("DequantizeLinear"):
        dequantise(node)


def spread(node: Node, operand: int) -> Value:
    """A scale or a zero point as `float32`, in a shape that broadcasts with the tensor's."""
    value, rank = node.add("Cast", node.operand(operand), to=TensorProto.FLOAT), node.operand().rank
    if value.shape in ([], [1]):
        return node.add("Reshape", value, np.zeros(0, np.int64)) if value.rank else value
    if not rank:
        raise node.unknown_rank()
    axis = node.attribute("axis", 1) % rank
    if block := node.attribute("block_size"):
        (size,) = node.fixed_shape(0, slice(axis, axis + 1))
        return node.add("Gather", value, np.arange(size, dtype=np.int64) // block, axis=axis)
    return node.add("Reshape", value, np.array([-1] + [1] * (rank - 1 - axis), np.int64))


def dequantise(node: Node) -> None:
    steps = node.add("Cast", node.operand(), to=TensorProto.FLOAT)
    if node.has(2) and (node.constant(2) is None or node.constant(2).any()):
        steps = node.add("Sub", steps, spread(node, 2))
    real = node.add("Mul", steps, spread(node, 1))
    node.become(node.add("Cast", real, to=helper.np_dtype_to_tensor_dtype(node.result.dtype)))


def quantise(node: Node) -> None:
    dtype = node.result.dtype
    steps = node.add("Div", node.add("Cast", node.operand(), to=TensorProto.FLOAT), spread(node, 1))
    zero_point = spread(node, 2) if node.has(2) else node.graph.value(np.float32(0))
    if dtype.kind in "iu" and dtype.itemsize <= 2:
        kernel = Kernel(node)
        node.become(
            kernel.give(round_and_clamp(kernel, kernel.take(steps), zero_point, dtype), dtype)
        )
    elif dtype.name.startswith("float8"):
        to, saturate = helper.np_dtype_to_tensor_dtype(dtype), node.attribute("saturate")
        node.become(node.add("Cast", node.add("Add", steps, zero_point), to=to, saturate=saturate))


def broadcast(tensor: Tensor, rank: int) -> Read:
    indices = loops(len(tensor.sizes), rank - len(tensor.sizes))
    return tensor(*(0 if size == 1 else it for it, size in zip(indices, tensor.sizes, strict=True)))


def round_and_clamp(
    kernel: Kernel, steps: Tensor, zero_point: Value, dtype: np.dtype[np.integer]
) -> Tensor:
    """`zero_point` holds floats. NaN, which ONNX leaves open, gives the least integer."""
    limits, rank, element = np.iinfo(dtype), len(steps.sizes), element_of(dtype)
    body = f"""{constants("f32", least=limits.min, most=limits.max, rounder=ROUNDER)}
        %low = arith.subf %least, %zero_point : f32
        %high = arith.subf %most, %zero_point : f32
        %is_above = arith.cmpf olt, %low, %steps : f32
        %raised = arith.select %is_above, %steps, %low : f32
        %is_below = arith.cmpf olt, %raised, %high : f32
        %clamped = arith.select %is_below, %raised, %high : f32
        %rounded = arith.addf %clamped, %rounder : f32
        %moved = arith.addf %rounded, %zero_point : f32
        %bits = arith.bitcast %moved : f32 to i32
        %y = arith.trunci %bits : i32 to {element}
    """
    reads = {"steps": steps(*loops(rank)), "zero_point": broadcast(kernel.take(zero_point), rank)}
    return kernel.map(steps.sizes, element, body, **reads)


def quantise_dynamically(node: Node) -> None:
    """A tensor of zeros gets a scale of 1."""
    ends = []
    for operation in ("minimumf", "maximumf"):
        kernel = Kernel(node)
        tensor, body = kernel.take(node.operand()), f"%y = arith.{operation} %total, %x : f32"
        rank = len(tensor.sizes)
        end = kernel.fold(kernel.full([], 0, "f32"), rank, body, x=tensor(*loops(rank)))
        ends.append(kernel.give(end, np.float32))
    least, most = ends
    step = node.add("Div", node.add("Sub", most, least), np.float32(255))
    step = node.add("Where", node.add("Equal", least, most), np.float32(1), step)
    zero_point = node.add("QuantizeLinear", node.add("Neg", least), step, np.uint8(0))
    node.become(node.add("QuantizeLinear", node.operand(), step, zero_point), step, zero_point)
