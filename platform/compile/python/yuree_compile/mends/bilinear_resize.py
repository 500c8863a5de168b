"""TOSA's bilinear resize weighs pixels by exact fractions. TensorFlow Lite's kernels have ten bits
for signed integers, which is hundreds of steps of an `int16` away, and `float` for `uint8`."""

from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from ..editing import find, splice
from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import lowerings

RESIZE_BILINEAR = {"RESIZE_BILINEAR": 23}
ONE = 1 << 10
DTYPES = {"i32": np.int32, "i64": np.int64, "f32": np.float32}


def fixed_point(pixel: str, number: str) -> tuple[str, float, str, str]:
    """A tie rounds away from zero."""
    narrow = f"""
        %zero = arith.constant 0 : {number}
        %half = arith.constant {ONE * ONE // 2} : {number}
        %less = arith.constant {ONE * ONE // 2 - 1} : {number}
        %bits = arith.constant 20 : {number}
        %is_negative = arith.cmpi slt, {{total}}, %zero : {number}
        %nudge = arith.select %is_negative, %less, %half : {number}
        %nudged = arith.addi {{total}}, %nudge : {number}
        %whole = arith.shrsi %nudged, %bits : {number}
        %pixel = arith.trunci %whole : {number} to {pixel}"""
    return number, ONE, f"{{tap}} = arith.extsi {{tap}}_pixel : {pixel} to {number}", narrow


# For each type of pixel: the type of the sum, a whole weight, the way into that type, and back.
ARITHMETIC = {
    "si8": fixed_point("i8", "i32"),
    "si16": fixed_point("i16", "i64"),
    # The converter holds a `uint8` as an `int8` that is 128 less.
    "ui8": (
        "f32",
        1.0,
        """{tap}_offset = arith.constant 128.0 : f32
        {tap}_held = arith.sitofp {tap}_pixel : i8 to f32
        {tap} = arith.addf {tap}_held, {tap}_offset : f32""",
        """%half = arith.constant 0.5 : f32
        %offset = arith.constant 128 : i32
        %nudged = arith.addf {total}, %half : f32
        %whole = arith.fptosi %nudged : f32 to i32
        %held = arith.subi %whole, %offset : i32
        %pixel = arith.trunci %held : i32 to i8""",
    ),
}


@mend(Phase.IMPORTED, formats={"tflite"})
def weigh_pixels_by_table(module: ir.Operation, model: Model) -> None:
    # The converter removes a resize to the same size, which leaves nothing to mend.
    if not any("BILINEAR" in str(it.attributes["mode"]) for it in find(module, "tosa.resize")):
        return
    for each in lowerings(
        module, model, RESIZE_BILINEAR, lambda it: it.output.element in ARITHMETIC
    ):
        resize = each.expect(each.last.operands[0], "tosa.resize")
        image, element = resize.operands[0], each.operator.output.element
        taps_of = fixed_point_taps if element.startswith("si") else float_taps
        sizes = zip(image.type.shape[1:3], each.type.shape[1:3], strict=True)
        rows, columns = (taps_of(*it, *map(bool, each.operator.options[2:4])) for it in sizes)
        each.replace(
            splice(each.last, function(image.type, each.type, element, rows, columns), image)
        )


# For each new pixel: the old one before it, the one after it, and the weight of the second.
Taps = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


def float_taps(size: int, new_size: int, align_corners: bool, half_pixel: bool) -> Taps:
    inset, half = int(align_corners and new_size > 1), np.float32(0.5 * half_pixel)
    scale = np.float32(size - inset) / np.float32(new_size - inset)
    places = (np.arange(new_size, dtype=np.float32) + half) * scale - half
    before, after = np.floor(places).clip(0, size - 1), np.ceil(places).clip(0, size - 1)
    return before.astype(np.int32), after.astype(np.int32), places - before


def fixed_point_taps(size: int, new_size: int, align_corners: bool, half_pixel: bool) -> Taps:
    inset = int(align_corners and new_size > 1)
    scale = (ONE * (size - inset) + (new_size - inset) // 2) // (new_size - inset)
    places = np.arange(new_size, dtype=np.int32) * scale + (scale // 2 - ONE // 2) * half_pixel
    before, after = (places // ONE).clip(0, size - 1), (-(-places // ONE)).clip(0, size - 1)
    return before, after, places - ONE * before


def function(image: ir.Type, result: ir.Type, element: str, rows: Taps, columns: Taps) -> str:
    number, one, widen, narrow = ARITHMETIC[element]
    kinds = ["i32", "i32", number] * 2
    names = [f"%{axis}{it}" for axis in "yx" for it in ("0", "1", "1_weight")]
    tables = [
        ir.DenseElementsAttr.get(table.astype(DTYPES[kind]))
        for table, kind in zip([*rows, *columns], kinds, strict=True)
    ]
    mul, add, sub = (f"arith.{name}{number[0]}" for name in ("mul", "add", "sub"))
    lines, total = [f"%one = arith.constant {one} : {number}"], ""
    for axis in "yx":
        lines += [f"%{axis}{it}_at = arith.index_cast %{axis}{it} : i32 to index" for it in "01"]
        lines.append(f"%{axis}0_weight = {sub} %one, %{axis}1_weight : {number}")
    for y, x in ("y0", "x0"), ("y1", "x0"), ("y0", "x1"), ("y1", "x1"):
        tap = f"%{y}{x}"
        lines += [
            f"{tap}_pixel = tensor.extract %image[%n, %{y}_at, %{x}_at, %c] : {image}",
            widen.format(tap=tap),
            f"{tap}_row = {mul} {tap}, %{y}_weight : {number}",
            f"{tap}_term = {mul} {tap}_row, %{x}_weight : {number}",
            f"{tap}_sum = {add} {total}, {tap}_term : {number}" if total else "",
        ]
        total = f"{tap}_sum" if total else f"{tap}_term"
    body = "\n".join([*lines, narrow.format(total=total)])
    constants = "\n".join(
        f"{it}s = arith.constant {table}" for it, table in zip(names, tables, strict=True)
    )
    maps = ", ".join(f"affine_map<(n, y, x, c) -> ({axis})>" for axis in "yyyxxx")
    elements = ", ".join(f"{name}: {kind}" for name, kind in zip(names, kinds, strict=True))
    return f"""func.func @resize(%image: {image}) -> {result} {{
        {constants}
        %empty = tensor.empty() : {result}
        %resized = linalg.generic {{
            indexing_maps = [{maps}, affine_map<(n, y, x, c) -> (n, y, x, c)>],
            iterator_types = ["parallel", "parallel", "parallel", "parallel"]
        }} ins({", ".join(f"{it}s" for it in names)} : {", ".join(str(it.type) for it in tables)})
          outs(%empty : {result}) {{
        ^body({elements}, %unused: {result.element_type}):
            %n = linalg.index 0 : index
            %c = linalg.index 3 : index
            {body}
            linalg.yield %pixel : {result.element_type}
        }} -> {result}
        return %resized : {result}
    }}"""
