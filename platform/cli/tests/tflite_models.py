"""Writes small TensorFlow Lite models, with inputs and NumPy's answers, into the current folder."""

import numpy as np
from tflite_writer import CUSTOM, Model, Node, i32, ints

ADD, CONV_2D, FULLY_CONNECTED, RESHAPE, ADD_N, MATRIX_DIAG = 0, 3, 9, 22, 106, 113
CONCATENATION, DEQUANTIZE, EMBEDDING_LOOKUP, SLICE = 2, 6, 7, 65
CALL_ONCE, VAR_HANDLE, READ_VARIABLE, ASSIGN_VARIABLE = 129, 142, 143, 144


def pixels() -> None:
    """A convolution of any image, then a row for each pixel: that leading size is no batch."""
    random = np.random.default_rng(0)
    weights = random.normal(size=(2, 3, 3, 1)).astype("<f4")
    model = Model()
    image = model.tensor("image", -1, -1, -1, 1)
    operands = [image, model.constant(weights), model.constant(np.zeros(2, "<f4"))]
    same_with_stride_2: dict[int, Node] = {3: i32(1), 4: {1: i32(2), 2: i32(2)}}
    maps = model.apply(CONV_2D, operands, model.tensor("maps", -1, -1, -1, 2), same_with_stride_2)
    rows = model.apply(
        RESHAPE, [maps, model.constant(ints(-1, 2))], model.tensor("rows", -1, 2), {}
    )
    model.save("pixels.tflite", [image], rows)

    for batch in (1, 3):
        images = random.normal(size=(batch, 4, 5, 1)).astype("<f4")
        # "Same" padding depends on whether a size is odd.
        padded = np.pad(images[..., 0], [(0, 0), (0, 1), (1, 1)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, ::2]
        answer = np.einsum("nyxij,oij->nyxo", windows, weights[..., 0]).reshape(-1, 2)
        np.save(f"images{batch}.npy", images)
        np.save(f"rows{batch}.npy", answer)


def double(kind: str) -> None:
    model = Model()
    x = model.tensor("x", -1, 2, kind=kind)
    y = model.apply(ADD, [x, x], model.tensor("y", -1, 2, kind=kind), {3: i32(11), 4: {}})
    model.save(f"{kind}.tflite", [x], y)


def dense() -> None:
    """A layer of int8 whose scales are 1, so that its answer is a plain sum."""
    random = np.random.default_rng(0)
    x, weights = (
        random.integers(-3, 4, (1, 16), np.int8),
        random.integers(-3, 4, (128, 16), np.int8),
    )
    model = Model()
    operands = [model.tensor("x", 1, 16, kind="int8"), model.constant(weights), -1]
    y = model.tensor("y", 1, 128, kind="int8")
    model.apply(FULLY_CONNECTED, operands, y, {3: i32(8), 4: {}})
    model.save("dense.tflite", operands[:1], y)
    np.save("bytes.npy", x)
    np.save("sums.npy", (x.astype(int) @ weights.T).clip(-128, 127).astype(np.int8))


def unary(name: str, code: int) -> None:
    model = Model()
    x = model.tensor("x", 4, 4)
    model.save(f"{name}.tflite", [x], model.apply(code, [x], model.tensor("y", 4, 4, 4), {}))


def misfit() -> None:
    model = Model()
    x = model.tensor("x", 2)
    twice = model.apply(ADD, [x, x], model.tensor("twice", 2), {})
    y = model.apply(ADD, [twice, model.constant(np.ones(3, "<f4"))], model.tensor("y", 2), {})
    model.save("misfit.tflite", [x], y)


def add_n() -> None:
    model = Model()
    x = model.tensor("x", 8, kind="int8")
    y = model.apply(ADD_N, [x, x, x], model.tensor("y", 8, kind="int8", steps=(4, 0)), {})
    model.save("add_n.tflite", [x], y)


def handle(model: Model) -> int:
    resource = model.tensor("handle", kind="resource")
    return model.apply(VAR_HANDLE, [], resource, {3: i32(111), 4: {0: "", 1: "kept"}})


def delay_line() -> None:
    """Gives the last three inputs, from a ring buffer of 256 KiB."""
    model, length = Model(), 1 << 16
    x, variable = model.tensor("x", 1), handle(model)
    past = model.apply(READ_VARIABLE, [variable], model.tensor("past", length), {})
    window = model.tensor("window", length + 1)
    model.apply(CONCATENATION, [past, x], window, {3: i32(10), 4: {}})

    def part(start: int, size: int) -> int:
        operands = [window, model.constant(ints(start)), model.constant(ints(size))]
        return model.apply(SLICE, operands, model.tensor("part", size), {})

    model.apply(ASSIGN_VARIABLE, [variable, part(1, length)], None, {})
    model.save("delay.tflite", [x], part(length - 2, 3))


def running_total(name: str, keeps: bool) -> None:
    """Adds its input to a variable that starts at 10 and 20."""
    model = Model()

    model.apply(
        ASSIGN_VARIABLE, [handle(model), model.constant(np.array([[10, 20]], "<f4"))], None, {}
    )
    initialiser = model.graph([])
    model.apply(CALL_ONCE, [], None, {3: i32(103), 4: {0: i32(1)}})
    x, variable = model.tensor("x", 1, 2), handle(model)
    old = model.apply(READ_VARIABLE, [variable], model.tensor("old", 1, 2), {})
    y = model.apply(ADD, [old, x], model.tensor("y", 1, 2), {3: i32(11), 4: {}})
    model.apply(ASSIGN_VARIABLE, [variable, y if keeps else old], None, {})
    model.write(f"{name}.tflite", {2: [model.graph([x], y), initialiser]})


def halves() -> None:
    """A layer whose weights are `float16`, and whose input has an empty `shape_signature`."""
    model = Model()
    x = model.tensor("x", 1, 256)
    model.tensors[x] |= {7: ints()}
    weights = model.constant(np.random.default_rng(0).normal(size=(256, 256)).astype("<f2"))
    floats = model.apply(DEQUANTIZE, [weights], model.tensor("weights", 256, 256), {})
    y = model.apply(FULLY_CONNECTED, [x, floats, -1], model.tensor("y", 1, 256), {3: i32(8), 4: {}})
    model.save("halves.tflite", [x], y)


def embedding() -> None:
    model = Model()
    rows = model.tensor("rows", 2, kind="int32")
    table = model.constant(np.arange(6, dtype="<f4").reshape(3, 2))
    y = model.apply(EMBEDDING_LOOKUP, [rows, table], model.tensor("y", 2, 2), {})
    model.save("embedding.tflite", [rows], y)


def signatures() -> None:
    """`twice` and `sum`, whose names and inputs' names are not those of the subgraphs."""
    model, graphs, table = Model(), list[Node](), list[Node]()
    for key, names in (("twice", ["value"]), ("sum", ["left", "right"])):
        inputs = [model.tensor(f"{key}_{name}:0", -1, 2) for name in names]
        y = model.tensor(f"{key}:0", -1, 2)
        model.apply(ADD, [inputs[0], inputs[-1]], y, {3: i32(11), 4: {}})
        ports: list[Node] = [{0: name, 1: i32(index)} for index, name in enumerate(names)]
        table.append({0: ports[::-1], 1: [{0: "total", 1: i32(y)}], 2: key, 4: i32(len(graphs))})
        graphs.append(model.graph(inputs, y) | {4: f"graph{len(graphs)}"})
    model.write("signatures.tflite", {2: graphs, 7: table})


if __name__ == "__main__":
    pixels()
    dense()
    double("int8")
    double("uint8")
    unary("custom", CUSTOM)
    unary("diagonal", MATRIX_DIAG)
    misfit()
    add_n()
    running_total("total", keeps=True)
    running_total("forgetful", keeps=False)
    delay_line()
    halves()
    embedding()
    signatures()
