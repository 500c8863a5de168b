"""Keeps images with their channels last, where the columns of a contraction are dense.

A layer's result is transposed back for the rest of the graph. That transpose sinks past the
operators that take any layout, until it meets the next layer's.
"""

import numpy as np

from ..onnx_nodes import Node, Value

ELEMENTWISE = {
    *("Abs", "Add", "Cast", "Clip", "DequantizeLinear", "Div", "Elu", "Erf", "Exp", "Gelu"),
    *("HardSigmoid", "HardSwish", "LeakyRelu", "Max", "Min", "Mish", "Mul", "Neg", "Pow", "PRelu"),
    *("QuantizeLinear", "Relu", "Selu", "Sigmoid", "Softplus", "Sqrt", "Sub", "Tanh"),
}


def to_last(rank: int) -> list[int]:
    return [0, *range(2, rank), 1]


def to_first(rank: int) -> list[int]:
    return [0, rank - 1, *range(1, rank - 1)]


def image_of(value: Value) -> Value | None:
    """The same with its channels last, if that is at hand."""
    transpose = value.maker("Transpose")
    is_image = transpose and value.rank > 2 and transpose.attribute("perm") == to_first(value.rank)
    return transpose.operand() if transpose and is_image else None


def channels_last(node: Node, value: Value) -> Value:
    return image_of(value) or node.add("Transpose", value, perm=to_last(value.rank))


def become_image(node: Node, image: Value) -> bool:
    node.become(node.add("Transpose", image, perm=to_first(image.rank)))
    return True


def sink_transpose(node: Node) -> bool:
    if node.operator not in (*ELEMENTWISE, "Concat", "Pad"):
        return False
    rank, options = node.result.rank, node.attributes()
    if not any(it.rank == rank and image_of(it) for it in node.operands):
        return False
    if node.operator == "Pad":
        return sink_past_pad(node)
    if node.operator == "Concat":
        options["axis"] = to_first(rank)[options["axis"]]
    elif "Linear" in node.operator and node.shape(1) not in ([], [1]):
        return False

    def moved(value: Value) -> Value | None:
        if not value.name or (value.has_rank and value.shape in ([], [1])):
            return value
        if value.array is not None:
            whole = value.array.reshape([1] * (rank - value.rank) + value.shape)
            return node.graph.value(whole.transpose(to_last(rank)))
        return image_of(value) if value.rank == rank else None

    operands = [moved(node.operand(it)) for it in range(len(node.proto.input))]
    if None in operands:
        return False
    return become_image(node, node.add(node.operator, *filter(None, operands), **options))


def sink_past_pad(node: Node) -> bool:
    image, pads = image_of(node.operand()), node.constant(1)
    if image is None or pads is None or node.has(3):
        return False
    pads = pads.reshape(2, -1)[:, to_last(image.rank)].ravel()
    return become_image(node, node.add("Pad", image, pads, *node.operands[2:], **node.attributes()))


def normalise_batch(node: Node) -> bool:
    """As a product and a sum, which take any layout."""
    arrays, image = [node.constant(it) for it in range(1, 5)], image_of(node.operand())
    if image is None or node.attribute("training_mode") or any(it is None for it in arrays):
        return False
    scale, bias, mean, variance = (it.astype(np.float64) for it in arrays)
    factor = scale / np.sqrt(variance + node.attribute("epsilon", 1e-5))
    centred = node.add("Sub", image, mean.astype(image.dtype))
    scaled = node.add("Mul", centred, factor.astype(image.dtype))
    return become_image(node, node.add("Add", scaled, bias.astype(image.dtype)))
