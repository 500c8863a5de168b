"""Writes MLIR as text. Operations go to the innermost open block."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

blocks: list[list[str]] = []
numbers = itertools.count()


@contextmanager
def block() -> Iterator[list[str]]:
    """Gives the lines that are written while it is open."""
    blocks.append([])
    try:
        yield blocks[-1]
    finally:
        blocks.pop()


@contextmanager
def outer_block() -> Iterator[None]:
    """Writes to the block around the innermost one, ahead of the operation that will hold that."""
    innermost = blocks.pop()
    try:
        yield
    finally:
        blocks.append(innermost)


@contextmanager
def module() -> Iterator[list[str]]:
    """The outermost block. Names start afresh, so that a model always gives the same text."""
    global numbers
    numbers = itertools.count()
    with block() as lines:
        yield lines


def fresh(sigil: str = "%") -> str:
    return f"{sigil}v{next(numbers)}"


def write(*lines: str) -> None:
    blocks[-1].extend(lines)


def define(operation: str) -> str:
    """Writes an operation that has one result, and gives its name."""
    name = fresh()
    write(f"{name} = {operation}")
    return name


def declare(*lines: str) -> None:
    """Writes to the module, whatever block is open."""
    blocks[0].extend(lines)


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def symbol(name: str) -> str:
    return '@"' + "".join(f"\\{byte:02X}" for byte in name.encode()) + '"'


def element_type(dtype: DTypeLike) -> str:
    """Integers have no sign in MLIR."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return "complex<f32>"
    return "i1" if dtype.kind == "b" else f"{dtype.kind.replace('u', 'i')}{8 * dtype.itemsize}"


def tensor_type(shape: Iterable[int], dtype: DTypeLike) -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element_type(dtype)}>"


def literal(number: NDArray[Any]) -> str:
    """A float as its bits, which are exact and can be infinite."""
    if number.dtype.kind == "f":
        return hex(number.view(f"u{number.itemsize}").item())
    return str(int(number if number.dtype.kind == "b" else number.view(f"i{number.itemsize}")))


def elements(array: NDArray[Any]) -> str:
    """The attribute of a constant tensor."""
    if is_uniform(array):
        contents = literal(np.asarray(array.flat[0]))
    elif array.dtype.kind == "b":
        contents = str(array.astype(int).tolist())
    else:
        contents = f'"0x{array.tobytes().hex()}"'
    return f"dense<{contents}> : {tensor_type(array.shape, array.dtype)}"


def is_uniform(array: NDArray[Any]) -> bool:
    if not array.size or array.dtype.kind == "c":
        return False
    bits = array.view(f"u{array.itemsize}")
    return not any(array.strides) or bool((bits == bits.flat[0]).all())
