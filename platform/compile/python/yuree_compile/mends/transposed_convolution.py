"""The lowering of a strided transposed convolution pads the kernel with zeros to a multiple of the
stride. Zero times NaN or infinity is NaN, which so reaches results that the input has no part in.

Each phase of the stride becomes a convolution of its own, with only the taps that it has.
"""

import itertools

from iree.compiler import ir

from ..editing import find, replace, splice
from ..mending import Phase, mend
from ..model import Model, Refusal


@mend(Phase.IMPORTED)
def convolve_each_phase(module: ir.Operation, model: Model) -> None:
    for each in find(module, "tosa.transpose_conv2d"):
        image, weights = (it.type for it in each.operands[:2])
        if not isinstance(image.element_type, ir.FloatType):
            continue
        strides = list(each.attributes["stride"])
        if all(taps % by == 0 for taps, by in zip(weights.shape[1:3], strides, strict=True)):
            continue
        if not all(it.type.has_static_shape for it in (*each.operands, each.result)):
            raise Refusal(
                "the compiler gets a transposed convolution wrong if its kernel is no multiple of "
                "its stride, and this one cannot be mended\nfix its sizes"
            )
        replace(each, splice(each, by_phases(each), *each.operands))


def by_phases(convolution: ir.Operation) -> str:
    image, weights, bias, image_zero, weight_zero = (it.type for it in convolution.operands)
    result, accumulator = convolution.result.type, convolution.attributes["acc_type"]
    batch, height, width, channels = result.shape
    _, kernel_height, kernel_width, depth = weights.shape
    down, across = convolution.attributes["stride"]
    # A negative pad crops.
    top, bottom, left, right = convolution.attributes["out_pad"]

    def shaped(*shape: int, like: ir.Type = result) -> ir.Type:
        return ir.RankedTensorType.get(shape, like.element_type)

    uncropped = height - min(top, 0) - min(bottom, 0), width - min(left, 0) - min(right, 0)
    canvas, row = shaped(batch, *uncropped, channels), shaped(1, 1, 1, *bias.shape)
    phases = [*itertools.product(range(min(down, kernel_height)), range(min(across, kernel_width)))]
    steps = ""
    for n, (y, x) in enumerate(phases):
        rows, columns = len(range(y, kernel_height, down)), len(range(x, kernel_width, across))
        taps = shaped(channels, rows, columns, depth, like=weights)
        phase = shaped(batch, image.shape[1] + rows - 1, image.shape[2] + columns - 1, channels)
        steps += f"""
        %taps{n} = tensor.extract_slice %weights[0, {y}, {x}, 0] {taps.shape}
            [1, {down}, {across}, 1] : {weights} to {taps}
        %phase{n} = "tosa.transpose_conv2d"(%image, %taps{n}, %no_bias, %image_zero, %weight_zero)
            {{acc_type = {accumulator}, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}}
            : ({image}, {taps}, {bias}, {image_zero}, {weight_zero}) -> {phase}
        %canvas{n + 1} = tensor.insert_slice %phase{n} into
            %canvas{n}[0, {y + max(top, 0)}, {x + max(left, 0)}, 0] {phase.shape}
            [1, {down}, {across}, 1] : {phase} into {canvas}"""
    return f"""func.func @phases(%image: {image}, %weights: {weights}, %bias: {bias},
            %image_zero: {image_zero}, %weight_zero: {weight_zero}) -> {result} {{
        %no_bias = arith.constant dense<0.0> : {bias}
        %canvas0 = arith.constant dense<0.0> : {canvas}
        {steps}
        %sums = tensor.extract_slice %canvas{len(phases)}[0, {max(-top, 0)}, {max(-left, 0)}, 0]
            {result.shape} [1, 1, 1, 1] : {canvas} to {result}
        %row = tensor.expand_shape %bias [[0, 1, 2, 3]] output_shape {row.shape} : {bias} into {row}
        %biased = "tosa.add"(%sums, %row) : ({result}, {row}) -> {result}
        return %biased : {result}
    }}"""
