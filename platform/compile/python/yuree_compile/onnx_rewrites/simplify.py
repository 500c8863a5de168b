"""Works out all that does not depend on the inputs' elements: shapes, constants and branches.

IREE lowers many operators only where their axes, sizes or conditions are constants.
"""

import contextlib
import hashlib
import math

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from ..onnx_editing import Graph
from ..onnx_nodes import Array, Body, Node, Rule, Value
from .functions import expand_function

# Those whose reference implementation is a line of NumPy.
FOLDED = {
    *("Abs", "Add", "And", "Cast", "Ceil", "Concat", "Constant", "ConstantOfShape", "Cos", "Div"),
    *("Equal", "Exp", "Expand", "Flatten", "Floor", "Gather", "Greater", "GreaterOrEqual", "Less"),
    *("LessOrEqual", "Log", "Max", "Min", "Mod", "Mul", "Neg", "Not", "Or", "Pow", "Range"),
    *("Reciprocal", "ReduceMax", "ReduceMin", "ReduceProd", "Relu", "Reshape", "Round", "Sin"),
    *("Slice", "Split", "Sqrt", "Squeeze", "Sub", "Tile", "Transpose", "Trilu", "Unsqueeze"),
    *("Where", "Xor"),
}
# A result may have this many more elements than its operands together.
MOST_GROWTH = 1 << 14
RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")


def simplify(graph: Graph, rule: Rule = lambda node: False) -> None:
    """`rule` is tried on each node that is as simple as it gets."""
    simplify_body(graph, graph.main, rule)
    while not all(result.is_fixed for node in graph.walk() for result in node.results):
        graph.infer()
        if not simplify_body(graph, graph.main, rule):
            break


def simplify_body(graph: Graph, body: Body, rule: Rule) -> bool:
    """Says whether any node went."""
    place, has_changed = 0, False
    while place < len(body.nodes):
        node = body.nodes[place]
        node.proto.input[:] = [node.operand(it).name for it in range(len(node.proto.input))]
        if not all(it.is_fixed for it in node.results):
            graph.infer_node(node)
        # What takes a node's place is looked at next.
        if expand_function(node) or (node.is_standard and any(it(node) for it in (*RULES, rule))):
            has_changed = True
            continue
        for inner in node.bodies.values():
            has_changed |= simplify_body(graph, inner, rule)
        place += 1
    prune(graph, body)
    return has_changed


def prune(graph: Graph, body: Body) -> None:
    """Drops copies, and the nodes whose results go unused."""
    for node in body.nodes:
        if node.operator == "Identity" and node.is_standard:
            graph.share_types(node.result.name, node.operand().name)
    for at, name in enumerate(body.outputs):
        if copy := Value(graph, name).maker("Identity"):
            body.outputs[at] = copy.operand().name
    used, kept = set(body.outputs), []
    for node in reversed(body.nodes):
        if not used.isdisjoint(it.name for it in node.results):
            node.proto.input[:] = [node.operand(it).name for it in range(len(node.proto.input))]
            kept.append(node)
            used |= uses(node)
    body.nodes = kept[::-1]


def uses(node: Node) -> set[str]:
    names = set(node.proto.input)
    for body in node.bodies.values():
        names = names.union(body.outputs, *map(uses, body.nodes))
    return names


def share_constants(graph: Graph) -> None:
    """Stores equal constants once."""
    first: dict[object, str] = {}
    names = {it.name for node in graph.walk() for it in node.operands if it.array is not None}
    shared = {}
    for name in sorted(names):
        array = graph.arrays[name]
        digest = hashlib.sha256(array.tobytes()).digest()
        shared[name] = first.setdefault((array.dtype, array.shape, digest), name)
    for node in graph.walk():
        node.proto.input[:] = [shared.get(it, it) for it in node.proto.input]


def settle(node: Node, *arrays: Array) -> bool:
    for name, array in zip(node.proto.output, arrays, strict=True):
        node.graph.define(name, array)
    node.remove()
    return True


def fold_constants(node: Node) -> bool:
    operands, results = node.operands, node.results
    if node.operator not in FOLDED or any(it.array is None for it in operands):
        return False
    most = MOST_GROWTH + sum(it.array.size for it in operands)
    if not all(it.is_fixed and math.prod(it.sizes) <= most for it in results):
        return False
    # The reference is lenient where the model's runtime fails, as on a division by zero.
    with contextlib.suppress(ArithmeticError, IndexError, RuntimeError, TypeError, ValueError):
        with np.errstate(
            divide="raise" if results[0].dtype.kind in "iu" else "ignore",
            over="ignore",
            invalid="ignore",
        ):
            evaluator = ReferenceEvaluator(node.proto, opsets=node.graph.opsets)
            arrays = evaluator.run(None, {it.name: it.array for it in operands})
        pairs = zip(arrays, results, strict=True)
        return settle(node, *(np.asarray(array, it.dtype).reshape(it.sizes) for array, it in pairs))
    return False


def sizes_of(shape: Node) -> list[int | None]:
    return shape.shape()[shape.attribute("start", 0) : shape.attribute("end")]


def fold_sizes(node: Node) -> bool:
    """Also takes the fixed sizes out of a shape that has others."""
    shape = node.operand().maker("Shape")
    if node.operator == "Shape" and node.operand().has_rank:
        sizes = np.array(sizes_of(node), object)
    elif node.operator == "Size" and node.operand().is_fixed:
        sizes = np.array(math.prod(node.operand().sizes), object)
    elif (
        node.operator == "Gather"
        and shape
        and node.constant(1) is not None
        and shape.operand().has_rank
    ):
        sizes = np.array(np.array(sizes_of(shape), object)[node.constant(1)], object)
    else:
        return False
    return None not in sizes.ravel().tolist() and settle(node, sizes.astype(np.int64))


def take_branch(node: Node) -> bool:
    if node.operator != "If" or node.constant(0) is None:
        return False
    branch = node.bodies["then_branch" if node.constant(0).item() else "else_branch"]
    node.insert_nodes(branch.nodes)
    node.become(*(Value(node.graph, name) for name in branch.outputs))
    return True


def drop_copies(node: Node) -> bool:
    source, result = node.operand(), node.result if node.results else node.operand()
    is_copy = {
        "Cast": lambda: source.dtype == result.dtype != object,
        "Concat": lambda: len(node.operands) == 1,
        "Transpose": lambda: source.has_rank and permutation(node) == list(range(source.rank)),
        **dict.fromkeys(
            ["Expand", *RESHAPES],
            lambda: source.is_fixed and result.is_fixed and source.shape == result.shape,
        ),
    }.get(node.operator)
    if is_copy and is_copy():
        node.become(source)
        return True
    return False


def permutation(transpose: Node) -> list[int]:
    return list(transpose.attribute("perm", range(transpose.operand().rank)[::-1]))


def join_transposes(node: Node) -> bool:
    earlier = node.operand().maker("Transpose")
    if node.operator != "Transpose" or not earlier or not earlier.operand().rank:
        return False
    order = [permutation(earlier)[axis] for axis in permutation(node)]
    node.become(node.add("Transpose", earlier.operand(), perm=order))
    return True


def name_cast(node: Node) -> bool:
    """IREE has 8-bit floats only for CastLike."""
    if node.operator != "CastLike" or node.dtype(1) == object or "float8" in node.dtype(1).name:
        return False
    node.become(
        node.add("Cast", node.operand(), to=onnx.helper.np_dtype_to_tensor_dtype(node.dtype(1)))
    )
    return True


def state_shape(node: Node) -> bool:
    """A Reshape with one size that is not known needs no shape but a constant."""
    if node.operator != "Reshape" or node.constant(1) is not None or not node.result.has_rank:
        return False
    shape = node.result.shape
    if shape.count(None) > 1 or 0 in shape:
        return False
    sizes = np.array([it or -1 for it in shape], np.int64)
    node.become(node.add("Reshape", node.operand(), sizes))
    return True


RULES = [
    fold_constants,
    fold_sizes,
    take_branch,
    drop_copies,
    join_transposes,
    name_cast,
    state_shape,
]
