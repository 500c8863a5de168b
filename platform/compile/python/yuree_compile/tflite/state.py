"""What a model keeps from call to call. Each variable is a mutable global."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from ..model import Refusal
from . import text
from .tensors import Value, along, concatenate, filled, hidden, insert, reshape

# Exported by a module that has state. The `$` keeps it from being taken for the model's function.
RESET = "state$reset"


@dataclass(frozen=True)
class Variable:
    name: str
    initial: Value
    is_in_place: bool

    def storage(self) -> Value:
        """The global's first value.

        One that is replaced whole gets a new buffer each time. An element to spare prevents that.
        """
        flat = reshape(self.initial, [-1])
        return concatenate([flat, along(flat, 0, 0, int(self.is_in_place))], 0)

    def whole(self) -> Value:
        storage = self.storage()
        return storage.made_by(f"util.global.load {self.name} :", storage.shape)

    def load(self) -> Value:
        return reshape(along(self.whole(), 0, 0, self.initial.size), self.initial.shape)

    def store(self, value: Value) -> None:
        # Otherwise the compiler may have a kernel write the variable while it still reads it.
        is_apart = value.is_copy or value.constant is not None
        self.write(value if is_apart else hidden(value), 0)

    def write(self, part: Value, start: int | str) -> None:
        """`part` must not come from this variable. `start` may be the name of an `index`."""
        whole = insert(reshape(part, [-1]), self.whole(), [start])
        text.write(f"util.global.store {whole.name}, {self.name} : {whole.type}")


class State:
    def __init__(self, is_in_place: bool) -> None:
        self.is_in_place = is_in_place
        self.initial: dict[Hashable, Value] = {}
        # Those that calls use.
        self.variables: dict[Hashable, Variable] = {}
        # Whether the model's initialiser is being imported, which is run here and now.
        self.is_initialising = False

    def load(self, key: Hashable, like: Value) -> Value:
        """A variable that nothing has set is shaped as `like`, and holds what stands for zero."""
        initial = self.initial.setdefault(key, zeros(like))
        if self.is_initialising or not initial.size:
            return initial
        return self.variable(key).load()

    def store(self, key: Hashable, value: Value) -> None:
        if self.is_initialising:
            if value.constant is None:
                raise Refusal("the first value of a variable must be a constant")
            self.initial[key] = replace(value, loader=None)
            return
        initial = self.initial.setdefault(key, zeros(value))
        if value.type != initial.type:
            raise Refusal(f"it would change a variable from {initial.type} to {value.type}")
        if value.size:
            self.variable(key).store(value)

    def scratch(self, like: Value) -> Variable:
        """A tensor for a loop to fill. One that the loop carried would be copied in each pass."""
        key = object()
        self.initial[key] = zeros(like)
        return self.variable(key)

    def variable(self, key: Hashable) -> Variable:
        name = f"@state{len(self.variables)}"
        return self.variables.setdefault(key, Variable(name, self.initial[key], self.is_in_place))

    def declare(self) -> None:
        for variable in self.variables.values():
            contents = variable.storage().constant
            assert contents is not None
            text.write(f"util.global private mutable {variable.name} = {text.elements(contents)}")

    def export_reset(self) -> None:
        if self.variables:
            text.write(f"util.func public {text.symbol(RESET)}() {{")
            for variable in self.variables.values():
                variable.store(variable.initial)
            text.write("util.return", "}")


def zeros(like: Value) -> Value:
    return filled(like.shape, np.int64(like.zero_point), like.dtype)
