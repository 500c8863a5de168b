"""The sliding window of a convolution or a pool."""

from dataclasses import dataclass

from ..onnx_inline import Kernel, Size, Tensor
from ..onnx_nodes import Node


@dataclass(frozen=True)
class Axis:
    taps: int
    stride: int
    dilation: int
    pads: tuple[int, int]

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    def outputs(self, kernel: Kernel, padded: Size) -> Size:
        if isinstance(padded, int):
            return (padded - self.span) // self.stride + 1
        return kernel.size(f"(s0 - {self.span}) floordiv {self.stride} + 1", padded)


@dataclass(frozen=True)
class Window:
    axes: list[Axis]

    @staticmethod
    def of(node: Node, taps: list[int]) -> "Window | None":
        """`None` if the padding depends on dynamic sizes, or the window does not fit."""
        rank, mode, axes = len(taps), node.attribute("auto_pad", "NOTSET"), []
        pads = node.attribute("pads", [0] * 2 * rank) if mode == "NOTSET" else [0] * 2 * rank
        strides, dilations = (node.attribute(it, [1] * rank) for it in ("strides", "dilations"))
        for at, size in enumerate(node.shape()[2:]):
            axis = Axis(taps[at], strides[at], dilations[at], (pads[at], pads[rank + at]))
            if mode.startswith("SAME"):
                if size is None and axis.stride > 1:
                    return None
                total = max(axis.span - 1 - ((size or 1) - 1) % axis.stride, 0)
                before = total // 2 if mode == "SAME_UPPER" else total - total // 2
                axis = Axis(axis.taps, axis.stride, axis.dilation, (before, total - before))
            if min(axis.pads) < 0 or (size is not None and size + sum(axis.pads) < axis.span):
                return None
            axes.append(axis)
        return Window(axes)

    def pad(self, kernel: Kernel, image: Tensor, number: float) -> Tensor:
        return kernel.pad(image, [(0, 0), *(it.pads for it in self.axes), (0, 0)], number)

    def outputs(self, kernel: Kernel, padded: Tensor) -> list[Size]:
        """The batch and the pixels of the result."""
        pairs = zip(self.axes, padded.sizes[1:-1], strict=True)
        return [padded.sizes[0], *(axis.outputs(kernel, size) for axis, size in pairs)]

    def pixel(self, first_tap: int) -> list[str]:
        """Of the padded image. The loops are the batch, the pixels and, from `first_tap`, the taps."""
        return [
            "d0",
            *(
                f"d{1 + at} * {it.stride} + d{first_tap + at} * {it.dilation}"
                for at, it in enumerate(self.axes)
            ),
        ]
