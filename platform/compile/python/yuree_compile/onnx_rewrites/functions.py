"""Writes out the operators that IREE lacks and that ONNX defines in terms of others."""

import onnx.inliner
from onnx import helper

from ..onnx_nodes import Node, Proto, Value

# IREE lowers these itself, and the mends are for that.
LOWERED = {
    *("Bernoulli", "BlackmanWindow", "CastLike", "Clip", "DepthToSpace", "Elu", "Gelu", "Gemm"),
    *("DynamicQuantizeLinear", "GreaterOrEqual", "HammingWindow", "HannWindow", "HardSigmoid"),
    *("HardSwish", "LayerNormalization", "LeakyRelu", "LessOrEqual", "LogSoftmax", "Celu", "Mish"),
    *("MeanVarianceNormalization", "NegativeLogLikelihoodLoss", "PRelu", "Range", "ReduceL1"),
    *("ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceSumSquare", "Relu", "Selu", "Shrink"),
    *("SequenceMap", "Softmax", "SoftmaxCrossEntropyLoss", "Softplus", "Softsign", "SpaceToDepth"),
    "ThresholdedRelu",
}
LOCAL_DOMAIN = "local"


def expand_function(node: Node) -> bool:
    function = None if node.operator in LOWERED else definition(node)
    if function is None:
        return False
    graph, call = node.graph, node.graph.write_node(node, {})
    call.domain = function.domain = LOCAL_DOMAIN
    call.output[:] = [it and graph.fresh() for it in call.output]
    given = {it.name for it in call.attribute}
    defaults = [
        it.default_value for name, it in graph.schema(node).attributes.items() if name not in given
    ]
    call.attribute.extend(it for it in defaults if it.name)
    opsets = [helper.make_opsetid(*it) for it in [*graph.opsets.items(), (LOCAL_DOMAIN, 1)]]
    del function.opset_import[:]
    function.opset_import.extend(opsets)

    def described(names: list[str]) -> list[Proto]:
        return [onnx.ValueInfoProto(name=name) for name in names if name]

    # As inputs, the operands' names are kept clear of the function's own.
    outline = helper.make_graph([call], "call", described(call.input), described(call.output))
    model = helper.make_model(outline, opset_imports=opsets, functions=[function])
    inlined = onnx.inliner.inline_local_functions(model).graph
    del inlined.input[:]
    body = graph.read(inlined, {}, graph.fresh())
    node.insert_nodes(body.nodes)
    results = iter(body.outputs)
    node.become(*(Value(graph, it and next(results)) for it in node.proto.output))
    return True


def definition(node: Node) -> Proto:
    """`None` if there is none, or not until the operands' types are known."""
    graph, schema = node.graph, node.graph.schema(node)
    if schema is None:
        return None

    def latest(versions: list[int]) -> int:
        return max((it for it in versions if it <= graph.opsets[""]), default=0)

    if version := latest(schema.function_opset_versions):
        return onnx.FunctionProto.FromString(schema.get_function_with_opset_version(version))
    version = latest(schema.context_dependent_function_opset_versions)
    if not version or any(it.name not in graph.types for it in node.operands):
        return None
    types = [graph.types.get(it, onnx.TypeProto()).SerializeToString() for it in node.proto.input]
    call = graph.write_node(node, {}).SerializeToString()
    text = schema.get_context_dependent_function_with_opset_version(version, call, types)
    return onnx.FunctionProto.FromString(text) if text else None
