from collections.abc import Callable

from prepare.plan import Array, Call

from .support import Cases, Random, normal, relu, sigmoid


def with_sigmoid(random: Random) -> Cases:
    yield from calls(random, "with_sigmoid", sigmoid)


def with_relu(random: Random) -> Cases:
    yield from calls(random, "with_relu", relu)


def calls(random: Random, function: str, activate: Callable[[Array], Array]) -> list[Call]:
    def call(batch: int, features: int, hidden: int, classes: int) -> Call:
        x, b1, b2 = normal(random, batch, features), normal(random, hidden), normal(random, classes)
        w1 = normal(random, features, hidden, scale=0.2)
        w2 = normal(random, hidden, classes, scale=0.2)
        return Call(function, [x, w1, b1, w2, b2], [activate(x @ w1 + b1) @ w2 + b2])

    return [call(1, 8, 16, 4), call(5, 37, 19, 10), call(67, 20, 70, 3)]
