"""RNN, GRU and LSTM. One product takes all steps' inputs, and one for each step all its gates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..mends.recurrent_options import LENGTHS, PEEPHOLES, may_stop_early
from ..onnx_inline import Kernel, Read, Size, Tensor, constants
from ..onnx_nodes import Array, Node, Value
from .products import MULTIPLY_ADD

BIAS, FIRST_STATE = 3, 5
# Each round of a loop costs a submission to the device, so it takes this many steps.
UNROLLED = 8
ACTIVATIONS = {
    "RNN": [b"Tanh"],
    "GRU": [b"Sigmoid", b"Tanh"],
    "LSTM": [b"Sigmoid", b"Tanh", b"Tanh"],
}


def recur(node: Node) -> bool:
    weights, recurrence = node.constant(1), node.constant(2)
    if weights is None or recurrence is None or (node.has(BIAS) and node.constant(BIAS) is None):
        return False
    usual = ACTIVATIONS[node.operator] * len(weights)
    has_options = any(node.attribute(it) for it in ("clip", "input_forget", "layout"))
    if has_options or node.has(PEEPHOLES) or node.attribute("activations", usual) != usual:
        return False
    if (
        node.dtype() != np.float32
        or node.operand().rank != 3
        or (node.has(LENGTHS) and may_stop_early(node))
    ):
        return False
    directions = [run(node, it) for it in range(len(weights))]
    results = []
    for axis, parts in zip([1, 0, 0], zip(*directions, strict=True), strict=False):
        axes = np.array([axis], np.int64)
        results.append(
            node.add("Concat", *(node.add("Unsqueeze", it, axes) for it in parts), axis=axis)
        )
    node.become(*results)
    return True


def run(node: Node, direction: int) -> list[Value]:
    """Each step's hidden state, and then the last states."""
    weights, recurrence = (node.constant(it)[direction] for it in (1, 2))
    width = recurrence.shape[1]
    biases = (
        node.constant(BIAS)[direction] if node.has(BIAS) else np.zeros(2 * len(weights), np.float32)
    )
    input_bias, hidden_bias = biases.reshape(2, -1)
    # The reset gate of such a GRU scales the candidate's hidden bias too.
    joined = len(weights) - width * node.attribute("linear_before_reset", 0)
    bias = input_bias + np.where(np.arange(len(weights)) < joined, hidden_bias, np.float32(0))
    inputs = node.add("Add", node.add("MatMul", node.operand(), weights.T), bias)

    kernel = Kernel(node)
    steps = kernel.split_last(kernel.take(inputs), width)
    count, batch = steps.sizes[:2]
    states = [
        kernel.row(kernel.take(node.operand(it)), direction)
        if node.has(it)
        else kernel.full([batch, width], 0, "f32")
        for it in range(FIRST_STATE, FIRST_STATE + 1 + (node.operator == "LSTM"))
    ]
    cell = Cell(kernel, recurrence.reshape(-1, width, width), hidden_bias[joined:])
    carried = [kernel.empty([count, batch, width], "f32"), *states]
    is_reversed = direction or node.attribute("direction") == "reverse"
    first: Size = 0
    for unrolled in (UNROLLED, 1):
        rounds = kernel.size(f"(s0 - s1) floordiv {unrolled}", count, first)
        with kernel.loop(rounds, carried) as counter:
            for offset in range(unrolled):
                place = f"s1 + s2 * {unrolled} + {offset}"
                step = kernel.size(
                    f"s0 - 1 - ({place})" if is_reversed else place, count, first, counter
                )
                states = STEPS[node.operator](cell, kernel.row(steps, step), *carried[1:])
                carried[:] = [kernel.with_row(carried[0], step, states[0]), *states]
        first = kernel.size(f"s0 * {unrolled}", rounds)
    return kernel.give_all(carried, np.float32)


@dataclass(frozen=True)
class Cell:
    """The weights of its gates are in ONNX's order."""

    kernel: Kernel
    weights: Array
    candidate_bias: Array
    """Any that has not joined the inputs' own."""

    def product(self, state: Tensor, gates: slice = slice(None)) -> Tensor:
        weights = self.kernel.take(self.weights[gates])
        start = self.kernel.full([state.sizes[0], *weights.sizes[:2]], 0, "f32")
        reads = {"x": state("d0", "d3"), "w": weights("d1", "d2", "d3")}
        return self.kernel.fold(start, 1, MULTIPLY_ADD, **reads)

    def update(self, state: Tensor, body: str, **reads: Read) -> Tensor:
        """`body` has the elements of `state` as `%state`."""
        body = constants("f32", one=1) + body
        return self.kernel.map(state.sizes, "f32", body, state=state("d0", "d1"), **reads)


def gates(inputs: Tensor, hidden: Tensor, **numbers: int) -> dict[str, Read]:
    """The two parts of each gate, as `sigmoid` and `tanh` name them."""
    parts = {"input": inputs, "hidden": hidden}
    return {
        f"{name}_{part}": tensor("d0", number % int(tensor.sizes[1]), "d1")
        for name, number in numbers.items()
        for part, tensor in parts.items()
    }


def sigmoid(gate: str) -> str:
    return f"""
        %{gate}_sum = arith.addf %{gate}_input, %{gate}_hidden : f32
        %{gate}_negated = arith.negf %{gate}_sum : f32
        %{gate}_power = math.exp %{gate}_negated : f32
        %{gate}_divisor = arith.addf %{gate}_power, %one : f32
        %{gate} = arith.divf %one, %{gate}_divisor : f32
    """


def tanh(gate: str, hidden: str = "") -> str:
    return f"""
        %{gate}_sum = arith.addf %{gate}_input, %{hidden or f"{gate}_hidden"} : f32
        %{gate} = math.tanh %{gate}_sum : f32
    """


def rnn_step(cell: Cell, inputs: Tensor, state: Tensor) -> list[Tensor]:
    return [cell.update(state, tanh("y"), **gates(inputs, cell.product(state), y=0))]


def lstm_step(cell: Cell, inputs: Tensor, state: Tensor, memory: Tensor) -> list[Tensor]:
    hidden = cell.product(state)
    body = f"""{sigmoid("admit")}{sigmoid("keep")}{tanh("candidate")}
        %kept = arith.mulf %keep, %state : f32
        %admitted = arith.mulf %admit, %candidate : f32
        %y = arith.addf %kept, %admitted : f32
    """
    memory = cell.update(memory, body, **gates(inputs, hidden, admit=0, keep=2, candidate=3))
    body = f"""{sigmoid("show")}
        %squashed = math.tanh %state : f32
        %y = arith.mulf %show, %squashed : f32
    """
    return [cell.update(memory, body, **gates(inputs, hidden, show=1)), memory]


def gru_step(cell: Cell, inputs: Tensor, state: Tensor) -> list[Tensor]:
    if cell.kernel.node.attribute("linear_before_reset"):
        reads = gates(inputs, cell.product(state), keep=0, reset=1, candidate=2)
        reads["bias"] = cell.kernel.take(cell.candidate_bias)("d1")
        candidate = f"""{sigmoid("reset")}
            %biased = arith.addf %candidate_hidden, %bias : f32
            %damped = arith.mulf %reset, %biased : f32
            {tanh("candidate", "damped")}"""
    else:
        hidden, body = (
            cell.product(state, slice(2)),
            f"{sigmoid('reset')}%y = arith.mulf %reset, %state : f32",
        )
        damped = cell.product(
            cell.update(state, body, **gates(inputs, hidden, reset=1)), slice(2, 3)
        )
        reads = gates(inputs, hidden, keep=0) | gates(inputs, damped, candidate=2)
        candidate = tanh("candidate")
    body = f"""{sigmoid("keep")}{candidate}
        %admit = arith.subf %one, %keep : f32
        %admitted = arith.mulf %admit, %candidate : f32
        %kept = arith.mulf %keep, %state : f32
        %y = arith.addf %admitted, %kept : f32
    """
    return [cell.update(state, body, **reads)]


STEPS: dict[str, Callable[..., list[Tensor]]] = {
    "RNN": rnn_step,
    "GRU": gru_step,
    "LSTM": lstm_step,
}
