"""A model being drawn. Each node is run as it is added, which gives its shapes and its answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np
from prepare.plan import Call

from . import rounding
from .tensors import SPECIAL_FLOATS, Array, Random, Shape, Tensor, sample

T = TypeVar("T")
Oracle = Callable[[list[Array]], list[Array]]


class Unfit(Exception):
    """This draw makes no valid model, or none with an agreed answer."""


def require(condition: object, reason: str = "the operand does not suit") -> None:
    if not condition:
        raise Unfit(reason)


@dataclass(frozen=True)
class Operator:
    """One row of a format's table."""

    # The format's name for it, and then `.variant` if it has several rows.
    name: str
    # Of its first operand.
    kinds: Sequence[str]
    # Takes the graph, the format's name and the first operand. Adds nodes, and gives the result.
    build: Callable[[Any, str, Tensor], Tensor]
    rank: int | None = None
    # The least typical operand, if it is not defined for all.
    least: float | None = None
    # Whether float results are free of rounding.
    exact: bool = False
    # How far rounding may move a float, in units in the last place.
    ulps: int = 2
    # How far a quantised result may be from the oracle's, for each kind that is not exact.
    steps: dict[str, int] = field(default_factory=dict)
    # Whether the format says what it makes of a NaN.
    defines_nan: bool = True
    # Whether it is a model of its own, which is run whole over several calls and is in no chain.
    is_whole: bool = False


@dataclass
class Node:
    name: str
    operands: Sequence[Tensor | None]
    results: Sequence[Tensor]
    options: dict[str, Any]

    @property
    def variables(self) -> list[Tensor]:
        return list(dict.fromkeys(it for it in self.operands if it and it.constant is None))


class Graph(ABC):
    FORMAT: ClassVar[str]

    def __init__(self, random: Random, operator: Operator) -> None:
        self.random = random
        self.operator = operator
        self.inputs: list[Tensor] = []
        self.nodes: list[Node] = []
        # Those that still have an answer.
        self.cases = list(SPECIAL_FLOATS)

    @abstractmethod
    def serialise(
        self, nodes: Sequence[Node], inputs: Sequence[Tensor], results: Sequence[Tensor]
    ) -> bytes: ...

    @abstractmethod
    def oracles(self, node: Node) -> list[Oracle]:
        """The first gives the answers. A case is dropped where another one disagrees."""

    def series(self, file: bytes) -> dict[str, list[Call]]:
        """The cases of a model that is run whole."""
        raise NotImplementedError

    def pick(self, *choices: T) -> T:
        return choices[self.random.integers(len(choices))]

    def between(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high, endpoint=True))

    def flag(self) -> bool:
        return self.pick(False, True)

    def axis(self, x: Tensor) -> int:
        """Any of its axes, counted from either end."""
        require(x.rank)
        return self.between(-x.rank, x.rank - 1)

    def axes(self, x: Tensor) -> list[int]:
        """Some of its axes, but not all of several."""
        require(x.rank)
        count = self.between(1, max(1, x.rank - 1))
        return sorted(self.random.permutation(x.rank)[:count].tolist())

    def tensor(self, kind: str, shape: Shape = (), reach: float | None = None) -> Tensor:
        """A quantised one spans about `-reach` to `reach`, around any zero point."""
        tensor = Tensor(kind, shape)
        if tensor.is_quantised:
            limits = np.iinfo(tensor.dtype)
            span = 2 * (reach or 4) * self.random.uniform(0.5, 2)
            tensor.scales = [float(np.float32(span / (limits.max - limits.min)))]
            if limits.bits == 8:
                offset = self.pick(0, 128, self.between(1, 254), self.between(90, 170))
                tensor.zero_point = limits.min + offset
        return tensor

    def input(self, tensor: Tensor, least: float | None = None) -> Tensor:
        for case in self.cases:
            tensor.values[case] = [sample(self.random, tensor, case, least)] * rounding.RUNS
        self.inputs.append(tensor)
        return tensor

    def constant(self, values: object, kind: str) -> Tensor:
        array = np.array(values, Tensor(kind).dtype)
        return Tensor(kind, array.shape, constant=array)

    def filled(self, tensor: Tensor, least: float | None = None) -> Tensor:
        """Makes it a constant of typical values."""
        tensor.constant = sample(self.random, tensor, "typical", least)
        return tensor

    def operand(self, tensor: Tensor, least: float | None = None) -> Tensor:
        """Makes it an input or a constant, which a compiler treats differently."""
        return self.pick(self.input, self.filled)(tensor, least)

    def weights(self, shape: Shape, terms: int, kind: str) -> Tensor:
        """Floats that keep a sum of `terms` products about as large as its operands."""
        return self.constant(self.random.normal(0, terms**-0.5, shape), kind)

    def broadcastable(self, x: Tensor) -> Shape:
        some_ones = tuple(self.pick(size, 1) for size in x.shape)
        return self.pick(x.shape, x.shape, x.shape[-1:], some_ones, ())

    def keep_cases(self, tensor: Tensor, is_defined: Callable[[Array], Any]) -> None:
        """Drops each case in which an element is outside an operator's domain."""
        for case in list(self.cases):
            if not all(np.all(is_defined(tensor.value(case, it))) for it in range(rounding.RUNS)):
                self.drop(case)

    def drop(self, case: str) -> None:
        require(case != "typical", "typical inputs have no agreed answer")
        self.cases.remove(case)

    def apply(
        self, name: str, operands: Sequence[Tensor | None], result: Tensor, **options: object
    ) -> Tensor:
        return self.apply_many(name, operands, [result], **options)[0]

    def apply_many(
        self, name: str, operands: Sequence[Tensor | None], results: list[Tensor], **options: object
    ) -> list[Tensor]:
        """Adds a node, and fills in its results' shapes and values."""
        node = Node(name, operands, results, options)
        if not self.operator.defines_nan:
            for operand in node.variables:
                self.keep_cases(operand, lambda values: ~np.isnan(values))
        try:
            oracle, *others = self.oracles(node)
            for case in list(self.cases):
                self.evaluate(node, case, oracle, others)
        except Unfit:
            raise
        except Exception as error:  # Each runtime has exceptions of its own.
            raise Unfit(f"the oracle refuses it: {error}") from error
        require(all(0 < result.size <= 4096 and result.rank <= 5 for result in results))
        self.nodes.append(node)
        return results

    def evaluate(self, node: Node, case: str, oracle: Oracle, others: list[Oracle]) -> None:
        steps = self.operator.steps.get(node.variables[0].kind, 0)
        for run in range(rounding.RUNS):
            nudge = rounding.Nudge(
                self.random, run, 0 if self.operator.exact else self.operator.ulps
            )
            answers = oracle([nudge.floats(it.value(case, run)) for it in node.variables])
            for result, answer in zip(node.results, answers, strict=True):
                result.shape = answer.shape
                answer = nudge.integers(nudge.floats(answer), steps)
                result.values.setdefault(case, []).append(answer)
        operands = [it.value(case) for it in node.variables]
        pairs = (pair for it in others for pair in zip(node.results, it(operands), strict=True))
        if not all(rounding.agree(result, case, answer) for result, answer in pairs):
            self.drop(case)
