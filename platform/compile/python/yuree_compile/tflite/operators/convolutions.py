"""Convolutions: plain, grouped, depthwise and transposed."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from ..lowering import Node, lowers
from ..tensors import Value, empty, extract, filled, insert, reshape, transpose
from ..windows import Slide, Windows, slides
from .dense import finish, layer
from .slices import reverse


def convolve(
    node: Node, x: Value, weights: Value, bias: Value | None, at: Sequence[Slide]
) -> Value:
    """The weights are `[*taps, channels of one group, filters]`."""
    *taps, depth, filters = weights.shape
    groups = x.shape[-1] // depth
    if groups * depth != x.shape[-1] or filters % groups:
        raise ValueError(f"its weights do not fit an input of {x.shape[-1]} channels")
    # A loop of one pass is left out, so that the compiler sees the usual forms.
    channels = {"g": groups} if groups > 1 else {}
    channels |= {"f": filters // groups} if filters > groups or groups == 1 else {}
    terms = {"c": depth} if depth > 1 or groups == 1 else {}
    channel = " + ".join([f"g * {depth}"] * (groups > 1) + list(terms))
    windows = Windows(x, at, x.zero_point)
    weights = reshape(weights, [*taps, *terms.values(), *channels.values()])
    image = replace(windows.image, quantisation=x.quantisation)
    result = layer(node, image, weights, list(channels.values()), bias).apply(
        windows.outer | channels,
        windows.inner | terms,
        [*windows.axes, channel],
        [*windows.inner, *terms, *channels],
        lambda it: finish(node, it),
    )
    return reshape(result, [*windows.outer.values(), filters])


@lowers("CONV_2D", "DEPTHWISE_CONV_2D", "CONV_3D")
def convolution(node: Node) -> Value:
    # The first axis of depthwise weights is 1, which is the depth of a group.
    order = {"CONV_2D": [1, 2, 3, 0], "DEPTHWISE_CONV_2D": [1, 2, 0, 3], "CONV_3D": [0, 1, 2, 3, 4]}
    x, weights = node[0], transpose(node[1], order[node.name])
    at = slides(x.shape[1:-1], weights.shape[:-2], node.options)
    return convolve(node, x, weights, node.optional(2), at)


@lowers("TRANSPOSE_CONV")
def transposed_convolution(node: Node) -> Value:
    """The results whose positions are alike modulo the stride come from one plain convolution."""
    x, weights, sizes = node[2], transpose(node[1], [1, 2, 3, 0]), node.shape(0)[1:3]
    forward = slides(sizes, weights.shape[:2], node.options)
    result = empty([x.shape[0], *sizes, weights.shape[3]], node.output.dtype)
    steps = [it.stride for it in forward]
    for phase in itertools.product(*(range(min(pair)) for pair in zip(steps, sizes, strict=True))):
        firsts, at = [], []
        for offset, size, it in zip(phase, sizes, forward, strict=True):
            skipped, first = divmod(offset + it.before, it.stride)
            taps = len(range(first, it.taps, it.stride))
            firsts.append(first)
            at.append(Slide(len(range(offset, size, it.stride)), taps, taps - 1 - skipped))
        if all(it.taps for it in at):
            shape = [*(it.taps for it in at), *weights.shape[2:]]
            image, kernel = x, flipped(extract(weights, [*firsts, 0, 0], shape, [*steps, 1, 1]))
        else:
            # No tap reaches these results, which are the bias alone.
            at = [Slide(it.count, 1, 0) for it in at]
            image = replace(filled(x.shape, x.zero_point, x.dtype), quantisation=x.quantisation)
            kernel = extract(weights, [0] * 4, [1, 1, *weights.shape[2:]])
        part = convolve(node, image, kernel, node.optional(3), at)
        result = insert(part, result, [0, *phase, 0], [1, *steps, 1])
    return result


def flipped(kernel: Value) -> Value:
    if kernel.constant is not None:
        return kernel.holding(kernel.constant[::-1, ::-1])
    return replace(reverse(kernel, [0, 1]), quantisation=kernel.quantisation)
