"""Loop nests, each of which becomes a `linalg.generic` around a formula on scalars."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from . import text
from .scalars import Array, Number, Scalar, known
from .tensors import Shape, Value, constant, empty, filled, reshape

Formula: TypeAlias = Callable[..., Scalar]
# The name and the length of each loop, outermost first.
Loops: TypeAlias = Mapping[str, int]
# A tensor, and an affine expression of the loops for each of its axes.
Read: TypeAlias = tuple[Value, Sequence[str]]

# A constant is not folded into one that is larger than both this and itself.
MOST_FOLDED = 1 << 16


def nest(
    outer: Loops, inner: Loops, reads: Sequence[Read], formula: Formula, start: Scalar | None = None
) -> Value:
    """A tensor with an element for each pass of the `outer` loops.

    With `inner` loops it is a reduction from `start`, and `formula` takes the total first.
    """
    shape, operands, arguments, elements = tuple(outer.values()), [], [], []
    for value, axes in reads:
        if value.constant is not None and text.is_uniform(value.constant) and not inner:
            elements.append(known(value.constant.flat[0]))
        else:
            operands.append((value, axes))
            arguments.append(Scalar(value.dtype, text.fresh()))
            elements.append(arguments[-1])
    total = [Scalar(start.dtype, text.fresh())] if start else []
    with text.block() as body:
        result = formula(*total, *elements)
        text.write(f"linalg.yield {result.use()} : {result.type}")
    if result.known is not None:
        return filled(shape, result.known, result.dtype)
    if 0 in inner.values() and start and start.known is not None:
        return filled(shape, start.known, result.dtype)
    if 0 in shape:
        return filled(shape, 0, result.dtype)

    target = empty(shape, result.dtype)
    if start:
        fill = f"linalg.fill ins({start.use()} : {start.type}) outs({target.typed()}) ->"
        target = target.made_by(fill, shape)
    loops, accesses = text.commas([*outer, *inner]), [*(it[1] for it in operands), outer]
    maps = text.commas(f"affine_map<({loops}) -> ({text.commas(it)})>" for it in accesses)
    kinds = text.commas(['"parallel"'] * len(outer) + ['"reduction"'] * len(inner))
    names = text.commas(value.use() for value, _ in operands)
    inputs = f"ins({names} : {text.commas(value.type for value, _ in operands)})" if names else ""
    arguments += total or [Scalar(result.dtype, text.fresh())]
    header = f"^body({text.commas(f'{it.name}: {it.type}' for it in arguments)}):"
    attributes = f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
    region = " ".join(["{", header, *body, "}"])
    return target.made_by(
        f"linalg.generic {attributes} {inputs} outs({target.typed()}) {region} ->", shape
    )


def loops_of(shape: Sequence[int], prefix: str = "i") -> dict[str, int]:
    return {f"{prefix}{axis}": size for axis, size in enumerate(shape)}


def broadcast_read(x: Value, loops: Loops) -> Read:
    """Lines `x` up with the last of the loops, and repeats it along its axes of size 1."""
    pairs = zip(list(loops)[len(loops) - x.rank :], x.shape, strict=True)
    axes = [name for name, size in pairs if size == loops[name]]
    return reshape(x, [loops[name] for name in axes]), axes


def elementwise(formula: Formula, *operands: Value, shape: Shape = ()) -> Value:
    """The operands are broadcast to each other, and to `shape`."""
    shape = np.broadcast_shapes(shape, *(it.shape for it in operands))
    constants = [known(it.constant) for it in operands if it.constant is not None]
    if len(constants) == len(operands) and is_foldable(shape, operands):
        return constant(np.broadcast_to(evaluate(formula, *constants), shape))
    loops = loops_of(shape)
    return nest(loops, {}, [broadcast_read(it, loops) for it in operands], formula)


def is_foldable(shape: Sequence[int], operands: Sequence[Value]) -> bool:
    return math.prod(shape) <= max(MOST_FOLDED, *(it.size for it in operands), 0)


def evaluate(formula: Formula, *operands: Scalar) -> Array:
    result = formula(*operands).known
    assert result is not None
    return result


def reduce(formula: Formula, start: Scalar, axes: Sequence[int], *operands: Value) -> Value:
    """Folds `axes` away, leaving size 1. Further operands are broadcast to the first."""
    x = operands[0]
    kept = [axis for axis in range(x.rank) if axis not in axes]
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    terms = math.prod(x.shape[axis] for axis in axes)
    if len(operands) == 1 and x.constant is not None and terms <= x.rank * 64:
        total = start
        for term in np.atleast_2d(x.constant.transpose([*axes, *kept]).reshape(terms, -1)):
            total = formula(total, known(term))
        return reshape(constant(total.known), shape)
    loops = loops_of(x.shape)
    inner = {f"i{axis}": x.shape[axis] for axis in sorted(axes)}
    outer = {name: size for name, size in loops.items() if name not in inner}
    if terms == 1:
        return elementwise(lambda *it: formula(start, *it), *operands)
    reads = [broadcast_read(it, loops) for it in operands]
    return reshape(nest(outer, inner, reads, formula, start), shape)


def position(loop: int) -> Scalar:
    """Within a formula, the counter of a loop of its nest."""
    index = text.define(f"linalg.index {loop} : index")
    return Scalar(np.dtype(np.int32), text.define(f"arith.index_cast {index} : index to i32"))


def lookup(table: Value, *indices: Scalar) -> Scalar:
    """Within a formula, one element of any tensor."""
    if table.constant is not None and all(it.known is not None for it in indices):
        return known(table.constant[tuple(it.known for it in indices)])
    casts = (text.define(f"arith.index_cast {it.use()} : {it.type} to index") for it in indices)
    place = text.commas(casts)
    with text.outer_block():
        name = table.use()
    return Scalar(table.dtype, text.define(f"tensor.extract {name}[{place}] : {table.type}"))


def generate(
    shape: Sequence[int], formula: Callable[[list[Scalar]], Scalar], *used: Value
) -> Value:
    """A tensor whose elements follow from their positions. `formula` looks up what is `used`."""
    if all(it.constant is not None for it in used) and is_foldable(shape, used):
        grid = [known(it) for it in np.indices(shape, np.int32, sparse=True)]
        return constant(np.broadcast_to(evaluate(lambda: formula(grid)), shape))
    return nest(loops_of(shape), {}, [], lambda: formula([*map(position, range(len(shape)))]))


def tabulated(formula: Formula, x: Value) -> Value:
    """As `elementwise`, but 8-bit integers are looked up in a table of the formula."""
    if x.dtype.itemsize > 1:
        return elementwise(formula, x)
    least = int(np.iinfo(x.dtype).min)
    table = constant(evaluate(formula, known(np.arange(least, least + 256), x.dtype)))
    return elementwise(lambda it: lookup(table, it.to(np.int32) - least), x)


def extreme(dtype: np.dtype[np.generic], sign: int) -> Number:
    """The least or, for a positive `sign`, the greatest number of a type."""
    if dtype.kind == "f":
        return sign * np.inf
    limits = np.iinfo(dtype.name)
    return limits.max if sign > 0 else limits.min


def widened(x: Scalar) -> Scalar:
    """Integers are computed in at least 32 bits."""
    return x.to(np.int32) if x.dtype.kind in "iu" and x.dtype.itemsize < 4 else x
