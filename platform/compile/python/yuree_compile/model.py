"""What the library knows of a model that its IR does not say."""

from dataclasses import dataclass
from typing import Any


class Refusal(Exception):
    """No module of this model would give its answers. The message says why, and the way out."""


@dataclass(frozen=True)
class Port:
    """An input or a result."""

    name: str
    dims: list[int | str]
    """A dynamic size is its name, which may be empty."""
    element: str | None
    quantisation: tuple[float, int] | None

    @property
    def is_unsigned(self) -> bool:
        return (self.element or "").startswith("ui")


@dataclass(frozen=True)
class Function:
    name: str
    inputs: list[Port]
    results: list[Port]

    @staticmethod
    def decode(fields: dict[str, Any]) -> "Function":
        ports = ([Port(**port) for port in fields[it]] for it in ("inputs", "results"))
        return Function(fields["name"], *ports)


@dataclass(frozen=True)
class Tensor:
    """An operand or a result of an `Operator`."""

    element: str
    """Such as `f32`, `si8`, `ui8` or `i1`."""
    scale: float | None
    zero_point: int
    first: float | None
    """The first element of a constant of floats."""


@dataclass(frozen=True)
class Operator:
    """An operator of a TensorFlow Lite model."""

    code: int
    """Its `BuiltinOperator`."""
    result: str
    """The name of its first result."""
    options: list[int]
    """The first byte of each field of its options."""
    operands: list[Tensor]
    """Its first two."""
    output: Tensor
    """Its first result."""


@dataclass(frozen=True)
class Model:
    format: str
    """`tflite`, `onnx` or `mlir`."""
    drivers: list[str]
    """Empty when the compiler's own flags name the device."""
    functions: list[Function]
    operators: dict[str, list[Operator]]
    """By the name of their first result."""
    without: list[str]
    """The mends that are switched off."""
    first_phase: str
    """The user's `--compile-from`."""
    library: str | None
    """The name for static kernels, unless the compiler is to choose."""
    is_for_firmware: bool
    """Whether native kernels are static, or for a target with no operating system."""

    @staticmethod
    def decode(fields: dict[str, Any]) -> "Model":
        operators: dict[str, list[Operator]] = {}
        for operator in fields["operators"]:
            tensors = {
                "operands": [Tensor(**it) for it in operator["operands"]],
                "output": Tensor(**operator["output"]),
            }
            operators.setdefault(operator["result"], []).append(Operator(**operator | tensors))
        functions = [Function.decode(function) for function in fields["functions"]]
        return Model(**{**fields, "functions": functions, "operators": operators})
