"""TOSA's nearest resize rounds to the nearest pixel, in exact arithmetic. TensorFlow Lite mostly
rounds down, in `float`. Where they would pick different pixels, tables pick them."""

import numpy as np
from iree.compiler import ir

from ..editing import find, producer, replace, source_operators, splice
from ..mending import Phase, mend
from ..model import Model, Refusal

RESIZE_NEAREST_NEIGHBOR = 97


@mend(Phase.IMPORTED, formats={"tflite"})
def pick_pixels_by_table(module: ir.Operation, model: Model) -> None:
    for resize in find(module, "tosa.resize"):
        if "NEAREST_NEIGHBOR" not in str(resize.attributes["mode"]):
            continue
        operators = source_operators(resize, model)
        flags = {tuple(it.options[:2]) for it in operators if it.code == RESIZE_NEAREST_NEIGHBOR}
        if len(flags) != 1:
            raise Refusal(
                "the options of a RESIZE_NEAREST_NEIGHBOR cannot be told from its result's name\n"
                "give each tensor a name of its own"
            )
        [(align_corners, half_pixel)] = flags
        image = resize.operands[0]
        sizes = list(zip(image.type.shape[1:3], resize.result.type.shape[1:3], strict=True))
        wanted = [tflite_pixels(*it, bool(align_corners), bool(half_pixel)) for it in sizes]
        scale, offset = (shape_values(it) for it in resize.operands[1:3])
        picked = [
            tosa_pixels(*sizes[it], scale[2 * it], scale[2 * it + 1], offset[it]) for it in (0, 1)
        ]
        if picked != wanted:
            replace(resize, splice(resize, gather(image.type, resize.result.type, *wanted), image))


def tflite_pixels(size: int, new_size: int, align_corners: bool, half_pixel: bool) -> list[int]:
    inset = int(align_corners and new_size > 1)
    scale = np.float32(size - inset) / np.float32(new_size - inset)
    places = (np.arange(new_size, dtype=np.float32) + np.float32(0.5 * half_pixel)) * scale
    return [min(int(float(place) + 0.5 * align_corners), size - 1) for place in places]


def tosa_pixels(
    size: int, new_size: int, numerator: int, denominator: int, offset: int
) -> list[int]:
    places = (2 * (index * denominator + offset) + numerator for index in range(new_size))
    return [min(max(place // (2 * numerator), 0), size - 1) for place in places]


def shape_values(shape: ir.Value) -> list[int]:
    constant = producer(shape, "tosa.const_shape")
    if constant is None:
        raise Refusal("a resize has no fixed size\nexport the model with a constant one")
    return [int(value) for value in np.array(constant.attributes["values"])]


def gather(image: ir.Type, result: ir.Type, rows: list[int], columns: list[int]) -> str:
    tables = f"tensor<{len(rows)}xi32>", f"tensor<{len(columns)}xi32>"
    return f"""func.func @resize(%image: {image}) -> {result} {{
        %rows = arith.constant dense<{rows}> : {tables[0]}
        %columns = arith.constant dense<{columns}> : {tables[1]}
        %empty = tensor.empty() : {result}
        %resized = linalg.generic {{
            indexing_maps = [affine_map<(n, y, x, c) -> (y)>, affine_map<(n, y, x, c) -> (x)>,
                affine_map<(n, y, x, c) -> (n, y, x, c)>],
            iterator_types = ["parallel", "parallel", "parallel", "parallel"]
        }} ins(%rows, %columns : {tables[0]}, {tables[1]}) outs(%empty : {result}) {{
        ^body(%row: i32, %column: i32, %unused: {result.element_type}):
            %n = linalg.index 0 : index
            %y = arith.index_cast %row : i32 to index
            %x = arith.index_cast %column : i32 to index
            %c = linalg.index 3 : index
            %pixel = tensor.extract %image[%n, %y, %x, %c] : {image}
            linalg.yield %pixel : {result.element_type}
        }} -> {result}
        return %resized : {result}
    }}"""
