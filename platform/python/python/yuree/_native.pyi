from collections.abc import Sequence
from os import PathLike
from typing import Any, final

from yuree.model import Options

__all__ = ["VERSION", "Files", "Instance", "command"]

VERSION: str

def command(arguments: Sequence[str]) -> int: ...

@final
class Files:
    def __new__(
        cls,
        model: bytes | str | PathLike[str],
        parameters: Sequence[tuple[str, str | PathLike[str]]],
    ) -> Files: ...
    def functions(self) -> list[tuple[str, list[dict[str, Any]], list[dict[str, Any]]]]: ...

@final
class Instance:
    def __new__(cls, files: Files, options: Options) -> Instance: ...
    def call(self, function: int, inputs: Sequence[object]) -> list[Any]: ...
    def reset(self) -> None: ...
    def peak_bytes(self) -> int: ...
