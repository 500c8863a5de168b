"""Loops and branches of the host program, which carry tensors."""

from collections.abc import Callable, Sequence

from ..model import Refusal
from . import text
from .tensors import Value, reshape

Body = Callable[[list[Value]], Sequence[Value]]


def like(values: Sequence[Value], names: Sequence[str] | None = None) -> list[Value]:
    """Other tensors of the same types."""
    pairs = zip(values, names or [text.fresh() for _ in values], strict=True)
    return [Value(it.shape, it.dtype, name, quantisation=it.quantisation) for it, name in pairs]


def types(values: Sequence[Value]) -> str:
    return text.commas(it.type for it in values)


def operands(values: Sequence[Value]) -> str:
    return f"{text.commas(it.use() for it in values)} : {types(values)}" if values else ""


def bindings(arguments: Sequence[Value], values: Sequence[Value]) -> str:
    return text.commas(f"{a.name} = {b.use()}" for a, b in zip(arguments, values, strict=True))


def define(results: Sequence[Value], first: str, *rest: str) -> list[Value]:
    results = like(results)
    names = f"{text.commas(it.name for it in results)} = " if results else ""
    text.write(names + first, *rest, "}")
    return results


def truth(condition: Value) -> str:
    scalar = reshape(condition, [])
    return text.define(f"tensor.extract {scalar.use()}[] : {scalar.type}")


def yield_like(results: Sequence[Value], expected: Sequence[Value]) -> None:
    if types(results) != types(expected):
        raise Refusal(f"its shapes must be fixed, but {types(expected)} becomes {types(results)}")
    text.write(f"scf.yield {operands(results)}")


def branch(condition: Value, then: Body, otherwise: Body) -> list[Value]:
    if condition.constant is not None:
        return list((then if condition.constant.item() else otherwise)([]))
    test = truth(condition)
    with text.block() as first:
        results = then([])
        yield_like(results, results)
    with text.block() as second:
        yield_like(otherwise([]), results)
    return define(results, f"scf.if {test} -> ({types(results)}) {{", *first, "} else {", *second)


def loop_while(start: Sequence[Value], condition: Body, body: Body) -> list[Value]:
    before, inside = like(start), like(start)
    with text.block() as test:
        text.write(f"scf.condition({truth(condition(before)[0])}) {operands(before)}")
    with text.block() as step:
        yield_like(body(inside), start)
    header = f"scf.while ({bindings(before, start)}) : ({types(start)}) -> ({types(start)}) {{"
    arguments = text.commas(f"{it.name}: {it.type}" for it in inside)
    return define(start, header, *test, f"}} do {{ ^body({arguments}):", *step)


def repeat(
    count: int, start: Sequence[Value], body: Callable[[str, list[Value]], Sequence[Value]]
) -> list[Value]:
    """`body` also takes the name of the `index` that counts its passes."""
    zero, end, one = (text.define(f"arith.constant {it} : index") for it in (0, count, 1))
    counter, inside = text.fresh(), like(start)
    with text.block() as step:
        yield_like(body(counter, inside), start)
    carried = f"iter_args({bindings(inside, start)}) -> ({types(start)})"
    return define(start, f"scf.for {counter} = {zero} to {end} step {one} {carried} {{", *step)
