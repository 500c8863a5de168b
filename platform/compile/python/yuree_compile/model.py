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
    has_rank: bool = True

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
class Model:
    format: str
    """`tflite`, `onnx` or `mlir`."""
    drivers: list[str]
    """Empty when the compiler's own flags name the device."""
    functions: list[Function]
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
        functions = [Function.decode(function) for function in fields["functions"]]
        return Model(**{**fields, "functions": functions})
