"""A window that slides along the spatial axes of an image, as in convolutions and pools."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace

from .scalars import Number
from .tensors import Value, pad


@dataclass(frozen=True)
class Slide:
    """How it moves along one axis."""

    count: int
    """Of its positions."""
    taps: int
    before: int
    """The padding ahead of the image. A negative one skips."""
    stride: int = 1
    dilation: int = 1

    @property
    def reach(self) -> int:
        return (self.count - 1) * self.stride + (self.taps - 1) * self.dilation + 1


def slides(sizes: Sequence[int], taps: Sequence[int], options: SimpleNamespace) -> list[Slide]:
    """Those of SAME or VALID padding."""
    found = []
    for size, length, axis in zip(sizes, taps, "dhw"[-len(sizes) :], strict=True):
        stride, dilation = vars(options)[f"stride_{axis}"], vars(options).get(f"dilation_{axis}", 1)
        span = (length - 1) * dilation + 1
        count = (size - (span if options.is_valid else 1)) // max(stride, 1) + 1
        if min(count, stride, dilation, length) < 1:
            raise ValueError(f"a window of {span} with stride {stride} does not fit {size}")
        excess = max((count - 1) * stride + span - size, 0)
        found.append(Slide(count, length, excess // 2, stride, dilation))
    return found


class Windows:
    """The loops over an image of shape `[batch, *spatial, channels]`, but for its channels."""

    def __init__(self, x: Value, slides: Sequence[Slide], padding: Number) -> None:
        sizes = zip(slides, x.shape[1:-1], strict=True)
        margins = [(it.before, it.reach - it.before - size) for it, size in sizes]
        self.image = pad(x, [(0, 0), *margins, (0, 0)], padding)
        numbered = list(enumerate(slides))
        self.outer = {"n": x.shape[0]} | {f"p{axis}": it.count for axis, it in numbered}
        self.inner = {f"t{axis}": it.taps for axis, it in numbered}
        self.axes = ["n", *(f"p{n} * {it.stride} + t{n} * {it.dilation}" for n, it in numbered)]
