"""Reads FlatBuffers tables by field number."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Table:
    """A read outside the file raises `struct.error` or `ValueError`."""

    file: bytes
    start: int

    @staticmethod
    def root(file: bytes) -> "Table":
        return Table(file, follow(file, 0))

    def place(self, field: int) -> int | None:
        vtable = self.start - read(self.file, "i", self.start)
        slot = 4 + 2 * field
        offset = slot < read(self.file, "H", vtable) and read(self.file, "H", vtable + slot)
        return self.start + offset if offset else None

    def number(self, field: int, code: str, default: float = 0) -> Any:  # noqa: ANN401
        """`code` is that of the `struct` module, and decides the type."""
        place = self.place(field)
        return default if place is None else read(self.file, code, place)

    def table(self, field: int) -> "Table | None":
        place = self.place(field)
        return None if place is None else Table(self.file, follow(self.file, place))

    def numbers(self, field: int, code: str) -> NDArray[Any]:
        start, count = self.vector(field)
        return np.frombuffer(self.file, f"<{code}", count, start)

    def tables(self, field: int) -> list["Table"]:
        start, count = self.vector(field)
        return [Table(self.file, follow(self.file, start + 4 * it)) for it in range(count)]

    def text(self, field: int) -> str:
        return self.numbers(field, "B").tobytes().decode(errors="replace")

    def vector(self, field: int) -> tuple[int, int]:
        """Where its elements start, and how many there are."""
        place = self.place(field)
        if place is None:
            return 0, 0
        start = follow(self.file, place)
        return start + 4, read(self.file, "I", start)


def follow(file: bytes, place: int) -> int:
    return place + int(read(file, "I", place))


def read(file: bytes, code: str, place: int) -> Any:  # noqa: ANN401
    if place < 0:
        raise ValueError("an offset leads outside the file")
    return struct.unpack_from(f"<{code}", file, place)[0]
