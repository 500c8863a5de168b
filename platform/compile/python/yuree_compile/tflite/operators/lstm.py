"""UNIDIRECTIONAL_SEQUENCE_LSTM, with the arithmetic of TensorFlow Lite Micro."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model import Refusal
from .. import control_flow, curves, fixed_point, text
from ..kernels import elementwise, widened
from ..lowering import Node, activate, lowers, saturate
from ..products import Layer, for_floats
from ..scalars import Scalar
from ..schema import Activation
from ..tensors import Value, along, box, concatenate, reshape, transpose
from .conversions import real
from .dense import matrix_product

# The inputs, each group for the input, forget, cell and output gates in turn.
WEIGHTS, RECURRENT_WEIGHTS, BIASES = range(1, 5), range(5, 9), range(12, 16)
HIDDEN, CELL = 18, 19
EXTRAS = {"peepholes": (9, 10, 11), "a projection": (16, 17), "normalisation": range(20, 24)}

# Integer gates take steps of the first, and give steps of the second.
GATE_INPUT, GATE_OUTPUT = 2.0**-12, 2.0**-15


@lowers("UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(node: Node) -> Value:
    for name, indices in EXTRAS.items():
        if any(map(node.optional, indices)):
            raise Refusal(f"an LSTM with {name} is not supported")
    if not node.optional(WEIGHTS[0]) or node.options.is_diagonal:
        raise Refusal("an LSTM with no input gate, or with diagonal weights, is not supported")
    x, state = node[0], node.importer.state
    time = 0 if node.options.time_major else 1
    steps, batch, units = x.shape[time], x.shape[1 - time], node[WEIGHTS[0]].shape[0]
    keys = [node.operator.inputs[it] for it in (HIDDEN, CELL)]
    likes = [replace(node[it], shape=(batch, units)) for it in (HIDDEN, CELL)]
    hidden, cell = map(state.load, keys, likes)
    if steps == 1:
        hidden, cell = step(node, reshape(x, [batch, -1]), hidden, cell)
        sequence = reshape(hidden, [1, batch, units])
    else:
        results = state.scratch(Value((steps, batch, units), hidden.dtype))

        def advance(counter: str, carried: list[Value]) -> list[Value]:
            sizes = [1 if axis == time else size for axis, size in enumerate(x.shape)]
            place = box([counter if axis == time else 0 for axis in range(3)], sizes, None)
            row = x.made_by(f"tensor.extract_slice {x.use()}{place} : {x.type} to", sizes)
            hidden, cell = step(node, reshape(row, [batch, -1]), *carried)
            length = text.define(f"arith.constant {hidden.size} : index")
            results.write(hidden, text.define(f"arith.muli {counter}, {length} : index"))
            return [hidden, cell]

        hidden, cell = control_flow.repeat(steps, [hidden, cell], advance)
        sequence = results.load()
    state.store(keys[0], hidden)
    state.store(keys[1], cell)
    return transpose(sequence, [time, 1 - time, 2])


def step(node: Node, x: Value, hidden: Value, cell: Value) -> tuple[Value, Value]:
    """One product gives all four gates their share of the input, and one that of the state."""
    hidden = replace(hidden, quantisation=node[HIDDEN].quantisation)
    bias = concatenate([node[it] for it in BIASES], 0)
    shares = share(node, x, WEIGHTS, bias), share(node, hidden, RECURRENT_WEIGHTS, None)
    units = cell.shape[1]
    formulas = Floats(node) if x.is_float else Integers(node)
    sums = elementwise(formulas.add, *shares)
    entry, forget, candidate, output = (along(sums, 1, it * units, units) for it in range(4))
    cell = elementwise(formulas.cell, cell, entry, forget, candidate)
    return elementwise(formulas.hidden, cell, output), cell


def share(node: Node, x: Value, indices: Sequence[int], bias: Value | None) -> Value:
    gates = [node[it] for it in indices]
    gates = [real(it) if x.is_float and not it.is_float else it for it in gates]
    weights = replace(transpose(concatenate(gates, 0), [1, 0]), quantisation=None)
    channels = weights.shape[1:]
    if x.is_float:
        return matrix_product(for_floats(x, weights, channels, bias), lambda it: it)
    if any(it.zero_point for it in gates):
        raise ValueError("its weights must be symmetric")
    gains = np.repeat([x.scale * it.scale / GATE_INPUT for it in gates], channels[0] // 4)
    layer = Layer(x, weights, channels, bias, gains, is_wide=x.dtype == np.int16)
    return matrix_product(layer, lambda it: saturate(it, np.int16))


class Floats:
    def __init__(self, node: Node) -> None:
        self.node, self.clip = node, node.options.cell_clip

    def squash(self, x: Scalar) -> Scalar:
        return activate(x, self.node.options.activation, self.node.output)

    def add(self, a: Scalar, b: Scalar) -> Scalar:
        return a + b

    def cell(self, cell: Scalar, entry: Scalar, forget: Scalar, candidate: Scalar) -> Scalar:
        cell = cell * curves.logistic(forget) + curves.logistic(entry) * self.squash(candidate)
        return cell.clamp(-self.clip, self.clip) if self.clip > 0 else cell

    def hidden(self, cell: Scalar, output: Scalar) -> Scalar:
        return self.squash(cell) * curves.logistic(output)


class Integers:
    """The cell has 16 bits, and a scale that is a power of two."""

    def __init__(self, node: Node) -> None:
        if node.options.activation != Activation.TANH or node[CELL].dtype != np.int16:
            raise Refusal("a quantised LSTM needs a 16-bit cell, and tanh for its activation")
        self.state, self.scale = node[HIDDEN], node[CELL].scale
        self.clip = int(min(node.options.cell_clip / self.scale, 32767))
        self.has_clip = node.options.cell_clip > 0

    def add(self, a: Scalar, b: Scalar) -> Scalar:
        return saturate(a + b, np.int16).to(np.int16)

    def gated(self, gate: Scalar, x: Scalar, gain: float) -> Scalar:
        return fixed_point.scale(curves.logistic16(widened(gate), 3, 0) * x, GATE_OUTPUT * gain)

    def cell(self, cell: Scalar, entry: Scalar, forget: Scalar, candidate: Scalar) -> Scalar:
        kept = self.gated(forget, widened(cell), 1)
        added = self.gated(entry, curves.tanh16(widened(candidate), 3, 0), GATE_OUTPUT / self.scale)
        total = kept + saturate(added, np.int16)
        total = total.clamp(-self.clip, self.clip) if self.has_clip else saturate(total, np.int16)
        return total.to(np.int16)

    def hidden(self, cell: Scalar, output: Scalar) -> Scalar:
        shift, state = round(math.log2(self.scale / GATE_INPUT)), self.state
        squashed = curves.tanh16(widened(cell), 3 << max(shift, 0), max(-shift, 0))
        steps = self.gated(output, squashed, GATE_OUTPUT / state.scale)
        return saturate(steps + state.zero_point, state.dtype).to(state.dtype)
