"""Inputs and layers that several programs share. Images are NHWC."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from prepare.plan import Array, Call

Cases: TypeAlias = Iterator[Call]
Random: TypeAlias = np.random.Generator
Pair: TypeAlias = tuple[int, int]
NO_PADDING = ((0, 0), (0, 0))


def f32(values: ArrayLike) -> Array:
    return np.asarray(values, np.float32)


def normal(random: Random, *shape: int, scale: float = 1) -> Array:
    return f32(random.normal(0, scale, shape))


def relu(x: Array) -> Array:
    return f32(np.maximum(x, 0))


def sigmoid(x: Array) -> Array:
    return f32(1 / (1 + np.exp(-x)))


def softmax(x: Array) -> Array:
    return f32(np.exp(x) / np.exp(x).sum(-1, keepdims=True))


def patches(
    image: Array,
    size: Pair,
    stride: Pair = (1, 1),
    padding: tuple[Pair, Pair] = NO_PADDING,
    dilation: Pair = (1, 1),
    fill: float = 0,
) -> Array:
    """The window under each output position, on two further axes."""
    padded = np.pad(image, ((0, 0), *padding, (0, 0)), constant_values=fill)
    reach = tuple((length - 1) * gap + 1 for length, gap in zip(size, dilation, strict=True))
    windows = sliding_window_view(padded, reach, (1, 2))
    return windows[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]


def convolve(windows: Array, weights: Array) -> Array:
    return np.asarray(np.einsum("nyxchw,hwcf->nyxf", windows, weights))


def depthwise(windows: Array, weights: Array) -> Array:
    """The weights have the shape height x width x 1 x channels."""
    return f32(np.einsum("nyxchw,hwc->nyxc", windows, weights[:, :, 0]))
