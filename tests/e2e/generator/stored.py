"""Writes a model that has every kind of a program's layers, and samples of its calls.

A program of it is kept for each version of the format, for later releases to run:

    cd tests/e2e && python -m generator.stored STEM && yuree compile STEM.tflite -o STEM.vmla
"""

import sys
from pathlib import Path

import numpy as np

from .tensors import Shape, Tensor
from .tflite_file import Subgraph, type_code, write
from .tflite_graph import TfliteGraph, micro
from .tflite_operators import INT8, INT32, OPERATORS, ints
from .tflite_wholes import bias, variable, weights

CALLS = 6
CHANNELS = 14


def bytes_of(shape: Shape, scale: float, zero_point: int) -> Tensor:
    return Tensor(INT8, shape, [float(np.float32(scale))], zero_point)


def convolve(g: TfliteGraph, x: Tensor, result: Tensor, is_depthwise: bool, relu: int) -> Tensor:
    shape = (1, 3, 3, CHANNELS) if is_depthwise else (CHANNELS, 3, 3, x.shape[3])
    filters = weights(g, x, shape)
    filters.scales = [filters.scale / 3]
    # Channels that training has switched off.
    filters.value("").swapaxes(0, 3 if is_depthwise else 0)[:7] = 0
    name = "DEPTHWISE_CONV_2D" if is_depthwise else "CONV_2D"
    options = {"table": "Conv2D", "strideW": 1, "strideH": 1, "fusedActivationFunction": relu}
    if is_depthwise:
        options |= {"table": "DepthwiseConv2D", "depthMultiplier": 1}
    return g.add(name, [x, filters, bias(g, x, filters, CHANNELS)], result, **options)


def build(g: TfliteGraph) -> list[Tensor]:
    frame = g.input(bytes_of((1, 2, 6, 3), 0.02, 3))
    resource, past = variable(g, frame.like((1, 4, 6, 3)))
    image = frame.like((1, 6, 6, 3))
    g.add("CONCATENATION", [past, frame], image, table="Concatenation", axis=1)
    part = [image, ints(g, [0, 2, 0, 0]), ints(g, past.shape)]
    g.add("ASSIGN_VARIABLE", [resource, g.add("SLICE", part, past.like(past.shape))])

    shape = (1, 6, 6, CHANNELS)
    x = convolve(g, image, bytes_of(shape, 0.02, -128), False, 1)
    x = convolve(g, x, bytes_of(shape, 0.011, -128), True, 1)
    x = convolve(g, x, bytes_of(shape, 0.017, 5), False, 0)
    y = convolve(g, x, bytes_of(shape, 0.013, -9), True, 0)
    x = g.add("ADD", [x, y], bytes_of(shape, 0.023, 2), table="Add")
    x = convolve(g, x, bytes_of(shape, 0.02, 0), True, 0)
    x = g.add("TANH", [x], bytes_of(shape, 1 / 128, 0))
    window = {"table": "Pool2D", "filterWidth": 2, "filterHeight": 2, "strideW": 2, "strideH": 2}
    x = g.add("MAX_POOL_2D", [x], x.like((1, 3, 3, CHANNELS)), padding=1, **window)
    pooled = g.add("AVERAGE_POOL_2D", [x], x.like((1, 2, 2, CHANNELS)), padding=0, **window)

    matrix = weights(g, pooled, (7, pooled.size))
    operands = [pooled, matrix, bias(g, pooled, matrix, 7)]
    logits = g.add("FULLY_CONNECTED", operands, bytes_of((1, 7), 0.02, 1), table="FullyConnected")
    scores = g.add("SOFTMAX", [logits], bytes_of((1, 7), 1 / 256, -128), table="Softmax", beta=1.0)
    best = Tensor(INT32, (1, 3, CHANNELS))
    g.add("ARG_MAX", [x, ints(g, 1)], best, table="ArgMax", outputType=type_code(best))
    return [scores, best, pooled]


def main(stem: Path) -> None:
    g = TfliteGraph(np.random.default_rng(1), OPERATORS[0])
    results = build(g)
    file = write(Subgraph(g.nodes, g.inputs, results))
    oracle, samples = micro(file, len(results)), bytes([CALLS])
    for _ in range(CALLS):
        frame = g.random.integers(-128, 128, g.inputs[0].shape, np.int8)
        samples += b"".join(it.tobytes() for it in [frame, *oracle([frame])])
    stem.with_suffix(".tflite").write_bytes(file)
    stem.with_suffix(".samples").write_bytes(samples)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
