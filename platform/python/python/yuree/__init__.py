"""Runs TensorFlow Lite, ONNX and IREE models in a sandbox.

>>> model = yuree.load("model.tflite")
>>> (scores,) = model.run([features])
"""

from importlib import import_module
from typing import TYPE_CHECKING

from yuree._native import VERSION
from yuree.compiling import compile, verify
from yuree.errors import (
    CompileError,
    Error,
    InputError,
    ModelError,
    OutOfFuelError,
    OutOfMemoryError,
    RunError,
    UnsupportedError,
    VerifyError,
)

__version__ = VERSION
__all__ = [
    "CompileError",
    "Error",
    "Function",
    "InputError",
    "Model",
    "ModelError",
    "OutOfFuelError",
    "OutOfMemoryError",
    "Results",
    "RunError",
    "Spec",
    "UnsupportedError",
    "VerifyError",
    "compile",
    "load",
    "verify",
]

if TYPE_CHECKING:
    from yuree.model import Function, Model, Results, load
    from yuree.spec import Spec
else:
    # The rest needs NumPy, whose import takes longer than most runs of the `yuree` command.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'yuree' has no attribute {name!r}")
        return getattr(import_module("yuree.model"), name)

    def __dir__() -> list[str]:
        return __all__
